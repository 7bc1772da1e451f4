// The functions of gleaner/gc.h.
#include "gleaner/gc.h"

#include <cstring>

#include "api/runtime.hpp"

using namespace gleaner;
using api::runtime;

[[gnu::visibility("default")]] void gleaner_collect() {
  api::start();
  if (api::knowThisThread()) runtime.collector.collect();
}

[[gnu::visibility("default")]] void gleaner_set_heap_limit(std::size_t bytes) {
  api::start();
  runtime.heap.limit = bytes;
}

[[gnu::visibility("default")]] void gleaner_read_statistics(gleaner_statistics* statistics, std::size_t size) {
  const collector::Statistics collected = runtime.collector.statistics();
  const gleaner_statistics all{.collections = collected.collections,
                               .full_collections = collected.fullCollections,
                               .live_bytes = collected.liveBytes,
                               .heap_bytes = runtime.heap.usedBytes(),
                               .resident_bytes = runtime.heap.freeBlocks.residentBytes(),
                               .allocated_bytes = runtime.heap.claimedBytes() - collected.unusedBytes,
                               .total_pause_ns = static_cast<std::uint64_t>(collected.pauseTime / 1ns),
                               .longest_pause_ns = static_cast<std::uint64_t>(collected.longestPause / 1ns)};
  std::memset(statistics, 0, size);
  std::memcpy(statistics, &all, std::min(size, sizeof all));
}
