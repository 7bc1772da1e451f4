// Boehm's statistics, from Gleaner's.
#include <cstring>

#include "boehm/layer.hpp"

using namespace gleaner;

namespace {

GC_prof_stats_s measure() {
  constexpr GC_word unknown = ~GC_word{0};
  boehm::start();
  const gleaner_statistics own = gleaner_stats();
  const api::boehm::Counts counts = api::boehm::counts();
  const GC_word size = std::max({own.resident_bytes, own.heap_bytes, boehm::leastHeap()});
  const GC_word recent = std::min(counts.bytesSinceCollection, own.allocated_bytes);
  return {.heapsize_full = size,
          .free_bytes_full = size - own.heap_bytes,
          .unmapped_bytes = 0,
          .bytes_allocd_since_gc = recent,
          .allocd_bytes_before_gc = own.allocated_bytes - recent,
          .non_gc_bytes = GC_get_non_gc_bytes(),
          .gc_no = counts.collections,
          .markers_m1 = counts.markers - 1,
          .bytes_reclaimed_since_gc = unknown,
          .reclaimed_bytes_before_gc = unknown,
          .expl_freed_bytes_since_gc = unknown,
          .obtained_from_os_bytes = size};
}

} // namespace

GC_word GC_get_gc_no() { return api::boehm::counts().collections; }
std::size_t GC_get_heap_size() { return measure().heapsize_full; }
std::size_t GC_get_free_bytes() { return measure().free_bytes_full; }
std::size_t GC_get_unmapped_bytes() { return measure().unmapped_bytes; }
std::size_t GC_get_bytes_since_gc() { return measure().bytes_allocd_since_gc; }
std::size_t GC_get_total_bytes() { return gleaner_stats().allocated_bytes; }
std::size_t GC_get_memory_use() { return gleaner_stats().heap_bytes; }
std::size_t GC_get_obtained_from_os_bytes() { return measure().obtained_from_os_bytes; }
unsigned long GC_get_full_gc_total_time() { return gleaner_stats().total_pause_ns / 1'000'000; }
int GC_get_parallel() { return static_cast<int>(measure().markers_m1); }

void GC_get_heap_usage_safe(GC_word* heapSize, GC_word* freeBytes, GC_word* unmappedBytes, GC_word* bytesSinceGc,
                            GC_word* totalBytes) {
  const GC_prof_stats_s now = measure();
  if (heapSize) *heapSize = now.heapsize_full;
  if (freeBytes) *freeBytes = now.free_bytes_full;
  if (unmappedBytes) *unmappedBytes = now.unmapped_bytes;
  if (bytesSinceGc) *bytesSinceGc = now.bytes_allocd_since_gc;
  if (totalBytes) *totalBytes = now.allocd_bytes_before_gc + now.bytes_allocd_since_gc;
}

std::size_t GC_get_prof_stats(GC_prof_stats_s* statistics, std::size_t size) {
  const GC_prof_stats_s now = measure();
  std::memset(statistics, 0xff, size);
  std::memcpy(statistics, &now, std::min(size, sizeof now));
  return std::min(size, sizeof now);
}
