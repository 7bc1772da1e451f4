// The spans that one thread has claimed. Its lanes are in thread-local storage, where the inline path finds them. Only
// the owner uses either, and the collector while the owner is stopped.
#pragma once

#include <array>

#include "heap/heap.hpp"
#include "heap/lane.hpp"

namespace gleaner::heap {

class ThreadCache {
public:
  explicit ThreadCache(Lanes& lanes) : lanes_(lanes) {}

  const Lanes& lanes() const { return lanes_; }
  bool hasClaims() const { return activeCount_ > 0; } // Since the last pause.

  // The thread must not be stopped in any of the next three.

  // Gives the lane the runs of the next claimed span, and takes the first cell. Returns 0 if there is none.
  Address startNextSpan(const Heap& heap, PoolId pool);

  // Takes the next vacant cell and leaves the lane empty. Returns 0 if there is none.
  Address takeOneCell(const Heap& heap, PoolId pool);

  // Claims more spans, twice as many each time up to a bound. Fails if the heap is full.
  [[nodiscard]] bool claimSpans(Heap& heap, PoolId pool);

  // Counts a use of a type's own pool. Until this returns true, the thread should use the shared pool, so that a few
  // objects on each of many threads do not take a span each.
  bool isWarm(PoolId pool, std::size_t cellSize) {
    constexpr std::size_t warmBytes = 4 * kib;
    std::uint16_t& warmth = claims_[pool].warmth;
    if (warmth >= warmBytes) return true;
    warmth += static_cast<std::uint16_t>(cellSize);
    return false;
  }

  // Visits the runs of vacant cells that the lanes have yet to hand out. A thread that was stopped in the inline path
  // may be taking the first cell of a run that is current.
  void forEachUnusedRun(FunctionRef<void(Range run, bool isCurrent)> visit) const;

  // Lets go of every span, in a pause. Returns about how many claimed bytes were left unused.
  std::size_t retire(const Space& space);

private:
  struct Claim {
    BlockIndex queued;
    std::uint16_t warmth;
    std::uint8_t batch;  // Spans in the last claim, or 0 if there was none since the last pause.
    Address withheldRun; // See takeOneCell.
  };

  Lanes& lanes_;
  std::size_t activeCount_ = 0;
  std::array<PoolId, poolCount> active_{}; // The pools with a claim since the last pause.
  std::array<Claim, poolCount> claims_{};
};

} // namespace gleaner::heap
