// A snapshot names types, fields and roots, and holds no contents.
// RUN: rm -rf %t.d && mkdir %t.d && %gxx %s -o %t && cd %t.d && %each-mode %t
// RUN: ls | count 2
// RUN: stat -c %%a new | grep -x 600
// RUN: not grep -e swordfish -e 6210279 new
// RUN: python3 %S/Inputs/check_format.py new
//
// RUN: %build/bin/gleaner heap top new | FileCheck %s --check-prefix TOP
// TOP:      count   size  retained  type
// TOP-NEXT:     1     32    {{[0-9]+}}  Shard
// TOP-NEXT:     1  {{.*}}  Record *[]
// TOP-NEXT:  1500  72000    359840  Record
// TOP-NEXT: 15000 240000    240000  Field
// TOP-DAG:      1     16        16  Dangling (freed)
// TOP-DAG:   1500  48000     48000  std::string text
// TOP-NOT: Dropped
// TOP: (all)
//
// RUN: %build/bin/gleaner heap diff old new | FileCheck %s --check-prefix DIFF
// DIFF:      count   size  size now  type
// DIFF-NEXT: +5000 +80000    240000  Field
// DIFF-NEXT:  +500 +24000     72000  Record
// DIFF:         -1  -4096         0  Dropped
// DIFF-NEXT: (all)
//
// RUN: sh -c 'for type in Field Last Hidden Local shapes::Leaf " leaf" Valued Traced Pinned "Tag<" Shared; \
// RUN:   do %build/bin/gleaner heap why new "$type" | head -1; done' | FileCheck %s --check-prefix WHY --match-full-lines
// WHY:      app::cache -> Shard::records -> Record *[] -> Record::fields -> Field
// WHY-NEXT: chain -> Link::next (99 times) -> Link::last -> Last
// WHY-NEXT: holder -> Holder::bytes (conservative) -> Hidden
// WHY-NEXT: stack of the main thread (conservative) -> Local
// WHY-NEXT: byName -> Branch::leaf -> shapes::Leaf
// WHY-NEXT: byName -> Branch::leaf -> shapes::Leaf
// WHY-NEXT: weak -> weak reference::value -> Valued
// WHY-NEXT: encoded -> Encoded (traced) -> Traced
// WHY-NEXT: manual blocks -> manual block (conservative) -> Pinned
// WHY-NEXT: tag -> Tag<'"'>
// WHY-NEXT: shared -> Shared
//
// RUN: not %build/bin/gleaner heap why new Missing 2>&1 | grep "has no object of type 'Missing'"
// RUN: not %build/bin/gleaner heap why new rec 2>&1 | grep -A2 "could be any of 2 types" | grep -x '  Record'
#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <thread>

#include "Inputs/cache.hpp"

struct Last {};
struct Link {
  Link* next;
  Last* last;
};
struct Hidden {};
struct Holder {
  char bytes[16];
};
struct Local {};
namespace shapes {
struct Leaf {};
} // namespace shapes
struct Branch {
  shapes::Leaf* leaf;
};
struct Valued {};
struct Traced {};
struct Encoded {
  [[gc::untraced]] void* disguised;
  [[gc::trace]] void trace(gc::tracer& tracer) const { tracer(disguise(disguised)); }
};
struct Pinned {};
template <char> struct Tag {};
struct Shared {
  long value;
};
struct Dangling {};
struct Dropped {
  std::array<long, 510> numbers;
};

namespace app {
Shard* cache;
}
static Link* volatile chain;
Holder* holder;
std::map<int, Branch> byName;
gleaner_weak* weak;
Encoded* encoded;
Tag<'"'>* tag;
std::shared_ptr<Shared> shared;
Dangling* dangling;
Dropped* dropped;

OPAQUE static void build() {
  app::cache = new Shard;
  addRecords(*app::cache, 1000, 10);
  chain = new Link{nullptr, new Last};
  for (int link = 1; link < 100; ++link) chain = new Link{chain, nullptr};
  holder = new Holder;
  const Hidden* hidden = new Hidden;
  memcpy(holder->bytes + 3, static_cast<const void*>(&hidden), sizeof(void*));
  byName[1].leaf = new shapes::Leaf;
  weak = gleaner_weak_new(holder, new Valued);
  encoded = new Encoded{disguise(new Traced)};
  escape(gleaner_pin(new Pinned));
  tag = new Tag<'"'>;
  shared = std::make_shared<Shared>();
  delete (dangling = new Dangling);
  dropped = new Dropped;
}

// A thread leaves nothing on a stack that is scanned.
int main() {
  Local* volatile local = new Local;
  std::thread(build).join();
  CHECK(gc::write_snapshot(std::string("old")));
  dropped = nullptr;
  std::thread([] { addRecords(*app::cache, 500, 10); }).join();
  const Field* volatile alsoLocal = app::cache->records[0]->fields; // Its record no longer retains these.
  CHECK(gc::write_snapshot(std::filesystem::path("new")));
  escape(alsoLocal);
  escape(local);
}
