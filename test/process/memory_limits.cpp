// Garbage passes through a tight limit, and live data that fills it gets bad_alloc rather than endless collections.
// REQUIRES: long
// RUN: %gxx %s -o %t
//
// The control group's files are stood in for, in a mount namespace of the test's own.
// DEFINE: %{in-group} = unshare --map-root-user --mount sh %S/Inputs/fake_cgroup.sh
// RUN: %{in-group} 268435456 %t passes
// RUN: %{in-group} 268435456 env GLEANER_TRACKING=0 %t passes
// RUN: %{in-group} 268435456 %t fills
// RUN: %{in-group} 268435456 env GLEANER_TRACKING=0 %t fills
// RUN: %{in-group} 268435456 env GLEANER_HEAP_LIMIT=none not %t fills
// RUN: sh -c 'ulimit -v 1000000 && %t passes'
// RUN: sh -c 'ulimit -d 1000000 && %t passes'
// RUN: %t lowers
#include <gleaner/gc.hpp>
#include <sys/resource.h>

#include <new>
#include <string_view>
#include <thread>
#include <vector>

#include "case.h"

struct Record {
  Record* next;
  long id, padding[14];
};
constexpr long perMegabyte = (1 << 20) / sizeof(Record);

static void passGarbage() {
  std::vector<Record*> live(150 * perMegabyte * 16 / 17); // With the vector itself.
  for (Record*& record : live) record = new Record{nullptr, 1, {}};
  for (long i = 0; i < 10'000 * perMegabyte; ++i) {
    auto* record = new Record{nullptr, 1, {}};
    i % 64 == 0 ? static_cast<void>(live[i / 64 * 7919 % live.size()] = record) : escape(record);
  }
  for (const Record* record : live) CHECK(record->id == 1);
}

// One object in a hundred stays, so each collection frees less than the one before.
static void fillSlowly() {
  static Record* chains[4096]; // So that a stale word cannot keep much.
  long count = 0;
  const auto keepOne = [&] {
    Record*& chain = chains[count++ / 500 % std::size(chains)];
    escape(chain = new Record{chain, 1, {}});
  };
  try {
    while (count < 180 * perMegabyte) keepOne();
    const auto before = gc::stats().full_collections;
    while (gc::stats().full_collections < before + 300 && count < 300 * perMegabyte)
      for (int each = 0; each < 100; ++each) each == 0 ? keepOne() : escape(new Record);
    CHECK(false);
  } catch (const std::bad_alloc&) {
    for (Record*& chain : chains) chain = nullptr;
    escape(chains);
  }
  CHECK(count > 180 * perMegabyte);
  churn();
}

int main(int, char** argv) {
  const std::string_view mode = argv[1];
  if (mode == "lowers") {
    // The runtime has reserved far more than this, and must leave room for the program's own mappings.
    churn();
    rlimit limit{1'000'000'000, RLIM_INFINITY};
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
    std::thread(passGarbage).join();
    constexpr size_t large = 3'000'000'000;
    CHECK(!gleaner_alloc_untraced(16, large));
    limit.rlim_cur = RLIM_INFINITY;
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
    escape(new char[large]);
    passGarbage();
  } else {
    mode == "passes" ? passGarbage() : fillSlowly();
  }
  CHECK(peakMegabytes() < 256 || !getenv("IN_GROUP"));
}
