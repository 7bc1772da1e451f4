// Taking cells from a lane: the runtime's side of abi::Lane.
#pragma once

#include <array>

#include "heap/pools.hpp"

namespace gleaner::heap {

using Lanes = std::array<abi::Lane, poolCount>;

// Stands in the first cell of each run of vacant cells that a lane has yet to reach. It holds distances, because
// addresses left in a new object would look like pointers.
struct Run {
  std::uint32_t bytes;
  std::uint32_t cellSize;
  std::uint32_t distanceToNext; // Or 0.
};
static_assert(sizeof(Run) <= granule);

// The inline path's twin. Returns 0 if the run is used up.
[[gnu::always_inline]] inline Address bump(abi::Lane& lane, std::size_t cellSize) {
  volatile abi::Lane& shared = lane;
  const Address cell = shared.cursor;
  if (cell + cellSize > shared.limit) [[unlikely]]
    return 0;
  shared.cursor = cell + cellSize;
  __builtin_prefetch(pointerTo(cell + abi::prefetchDistance), 1);
  __builtin_assume(cell != 0);
  return cell;
}

// Takes the first cell of the next run, or returns 0 if there is none. The thread must not be stopped in this.
[[gnu::always_inline]] inline Address startNextRun(abi::Lane& lane) {
  const Address begin = lane.nextRun;
  if (!begin) [[unlikely]]
    return 0;
  const Run run = *pointerTo<Run>(begin);
  lane = {begin + run.cellSize, run.distanceToNext ? begin + run.distanceToNext : 0, begin + run.bytes};
  return begin;
}

} // namespace gleaner::heap
