// Memory goes back to the system after a peak, and statistics follow it.
// RUN: %gxx %s -o %t && %t && env GLEANER_TRACKING=0 %t && env GLEANER_THREADS=1 %t
#include <gleaner/gc.hpp>

#include <vector>

#include "case.h"

using Rows = std::vector<std::vector<long>>;
constexpr size_t megabyte = 1 << 20;

OPAQUE static void grow(Rows& rows) {
  rows.assign(300 * 1024, std::vector<long>(127, 1));
  CHECK(residentMegabytes() > 300);
}

OPAQUE static void drop(Rows& rows) {
  for (auto& row : rows) new (&row) std::vector<long>;
}

int main() {
  Rows rows;
  grow(rows);
  gc::collect();
  const gc::statistics atPeak = gc::stats();
  CHECK(atPeak.live_bytes >= 300 * megabyte && atPeak.live_bytes <= atPeak.heap_bytes);
  CHECK(atPeak.heap_bytes <= atPeak.resident_bytes && atPeak.allocated_bytes >= 300 * megabyte);

  drop(rows);
  gc::collect();
  const gc::statistics after = gc::stats();
  CHECK(after.full_collections == atPeak.full_collections + 1 && after.collections == atPeak.collections + 1);
  CHECK(after.live_bytes < 10 * megabyte && after.resident_bytes < 20 * megabyte && residentMegabytes() < 40);
  CHECK(after.total_pause_ns > atPeak.total_pause_ns && after.longest_pause_ns > 0);
  uint64_t pauses = 0, boundNs = 0;
  for (int bucket = 0; bucket < GLEANER_PAUSE_BUCKETS; ++bucket) {
    pauses += after.pause_histogram[bucket];
    if (after.pause_histogram[bucket] > 0) boundNs = uint64_t{1000} << bucket;
  }
  CHECK(pauses >= after.collections && after.longest_pause_ns < boundNs && after.longest_pause_ns >= boundNs / 2);

  // Also without being asked, as the program goes on.
  grow(rows);
  drop(rows);
  for (int round = 0; round < 30; ++round) churn();
  CHECK(residentMegabytes() < 70);

  // A big block's pages go at once, although a pointer to it remains.
  auto* volatile block = new char[200 * megabyte];
  memset(block, 1, 200 * megabyte);
  CHECK(residentMegabytes() > 200);
  delete[] block;
  CHECK(residentMegabytes() < 70);
}
