// The functions of gleaner/gc.h that start, defer and watch collections.
#include "gleaner/gc.h"

#include <cstring>

#include "api/finalization.hpp"
#include "platform/cpu.hpp"

using namespace gleaner;
using api::runtime;

[[gnu::visibility("default")]] void gleaner_collect() {
  api::start();
  if (!api::knowThisThread()) return;
  // What earlier collections queued was a root, and so kept all that it points to.
  for (int round = 0; round < 2; ++round) {
    platform::wipeNextFrames();
    runtime.collector.collect();
    const bool hadBacklog = runtime.collector.lifetimes().finalizers.hadBacklog();
    api::finishFinalizers();
    if (!hadBacklog) return;
  }
}

[[gnu::visibility("default")]] __thread gc::detail::deferred_scopes* gc::detail::gleaner_deferred_scopes = nullptr;

[[gnu::visibility("default")]] void gc::detail::gleaner_change_scopes_slowly(int change) {
  if (!api::knowThisThread()) fatal("out of memory for the record of a thread");
  deferred_scopes& own = roots::thisThread.thread->deferredScopes;
  if (!std::exchange(gleaner_deferred_scopes, &own)) std::atomic_ref(own.depth) = change;
  if (change > 0) return runtime.collector.deferCollections(own);
  runtime.collector.allowCollections(own);
  if (api::hasFinalizersDue()) api::attendToFinalizers();
}

[[gnu::visibility("default")]] void gleaner_defer_collection() { gc::detail::change_scopes(1); }

[[gnu::visibility("default")]] void gleaner_allow_collection() {
  if (const auto* own = gc::detail::gleaner_deferred_scopes; !own || own->depth == 0)
    fatal("gleaner_allow_collection without gleaner_defer_collection on this thread");
  gc::detail::change_scopes(-1);
}

[[gnu::visibility("default")]] void gleaner_set_heap_limit(std::size_t bytes) {
  api::start();
  runtime.heap.limit = bytes;
}

[[gnu::visibility("default")]] void gleaner_read_statistics(gleaner_statistics* statistics, std::size_t size) {
  if (roots::thisThread.isInCallback) api::refuseCallback();
  const collector::Statistics collected = runtime.collector.statistics();
  gleaner_statistics all{.collections = collected.collections,
                         .full_collections = collected.fullCollections,
                         .live_bytes = collected.liveBytes,
                         .heap_bytes = runtime.heap.usedBytes(),
                         .resident_bytes = runtime.heap.freeBlocks.residentBytes(),
                         .allocated_bytes =
                             runtime.heap.claimedBytes() - runtime.heap.externalBytes() - collected.unusedBytes,
                         .total_pause_ns = static_cast<std::uint64_t>(collected.pauseTime / 1ns),
                         .longest_pause_ns = static_cast<std::uint64_t>(collected.longestPause / 1ns),
                         .pause_histogram = {}};
  std::ranges::copy(collected.pauseCounts, all.pause_histogram);
  std::memset(statistics, 0, size);
  std::memcpy(statistics, &all, std::min(size, sizeof all));
}
