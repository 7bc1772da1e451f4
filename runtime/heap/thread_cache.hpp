// One thread's place in each pool. The lanes are in thread-local storage, where the inline path finds them; the rest
// is here. Only the owner uses either, and the collector while the owner is stopped.
#pragma once

#include <array>

#include "heap/heap.hpp"

namespace gleaner::heap {

using Lanes = std::array<abi::Lane, poolCount>;

// The inline path's twin: see abi::Lane. Returns 0 if the run is used up.
[[gnu::always_inline]] inline Address bump(abi::Lane& lane) {
  volatile abi::Lane& shared = lane;
  const Address cell = shared.cursor;
  const Address next = cell + lane.cellSize;
  // An unused lane is all zeroes.
  if (next - 1 >= shared.limit) [[unlikely]]
    return 0;
  shared.cursor = next;
  return cell;
}

class ThreadCache {
public:
  explicit ThreadCache(Lanes& lanes) : lanes_(lanes) {}

  const Lanes& lanes() const { return lanes_; }

  // The thread must not be stopped in any of the next three.

  // Starts the lane on the next run of vacant cells in the spans that this thread has claimed, and takes its first
  // cell. Returns 0 if there is none.
  [[gnu::always_inline]] Address startNextRun(const Space& space, PoolId pool) {
    Search& search = searches_[pool];
    if (!search.vacant && !loadNextWord(space, pool)) return 0;
    abi::Lane& lane = lanes_[pool];
    const BitRun run = takeLowestRun(search.vacant);
    const Address begin = search.wordBegin + run.begin * lane.cellSize;
    Address end = search.wordBegin + run.end * lane.cellSize;
    if (run.end == bitsPerWord) end = extendRun(space, search, end, lane.cellSize);
    if (search.hasFreed) space.clearStates({begin, end}, lane.cellSize);
    lane.cursor = begin + lane.cellSize;
    lane.limit = end;
    return begin;
  }

  // Takes the next vacant cell and leaves the lane empty. Returns 0 if there is none.
  Address takeOneCell(const Space& space, PoolId pool);

  // Claims more spans, twice as many each time up to a bound. Needs the heap's lock. Fails if the heap is full.
  [[nodiscard]] bool claimSpans(Heap& heap, PoolId pool);

  // Counts a use of a type's own pool. Until this returns true, the thread should use the shared pool, so that a few
  // objects on each of many threads do not take a span each.
  bool isWarm(PoolId pool, std::size_t cellSize) {
    constexpr std::size_t warmBytes = 4 * kib;
    std::uint16_t& warmth = searches_[pool].warmth;
    if (warmth >= warmBytes) return true;
    warmth += static_cast<std::uint16_t>(cellSize);
    return false;
  }

  // Lets go of every span, in a pause. Returns about how many claimed bytes were left unused.
  std::size_t retire(const Space& space);

private:
  // Progress through a span's settled marks, a word at a time.
  struct Search {
    Bits vacant;       // The current word's cells that no run has covered yet.
    Address wordBegin; // The address of that word's first cell.
    BlockIndex span, queued;
    std::uint16_t nextCell, cellCount; // `nextCell` is the next word's first.
    std::uint16_t warmth;
    std::uint8_t batch; // Spans in the last claim, or 0 if there was none since the last pause.
    bool hasFreed;      // The span's vacant cells may have stale states.
  };

  bool loadNextWord(const Space& space, PoolId pool);
  static Address extendRun(const Space& space, Search& search, Address end, std::size_t cellSize);

  Lanes& lanes_;
  std::size_t activeCount_ = 0;
  std::array<PoolId, poolCount> active_; // The pools with a claim since the last pause.
  std::array<Search, poolCount> searches_{};
};

} // namespace gleaner::heap
