// The spans that one thread has claimed, and the lists of their vacant cells. Its lanes are in thread-local storage,
// where the inline path finds them. Only the owner uses any of that, and the collector while the owner is stopped.
#pragma once

#include <array>

#include "heap/heap.hpp"
#include "heap/lane.hpp"

namespace gleaner::heap {

class ThreadCache {
public:
  // A list costs the same for each cell however the vacant ones are scattered. A longer one is refilled less often,
  // and takes more of the first-level cache.
  static constexpr std::size_t longestList = 256;

  // A new thread takes over the lists of one that has ended.
  struct List;
  explicit ThreadCache(Lanes& lanes, List* spareLists = nullptr) : lanes_(lanes), spare_(spareLists) {}
  List* giveUpLists();

  const Lanes& lanes() const { return lanes_; }
  bool hasClaims() const { return activeCount_ > 0; } // Since the last pause.

  // The thread must not be stopped in the next two.

  // Gives an empty lane up to `most` cells of the claimed spans, and takes the first. Returns 0 if there is none.
  Address refill(const Space& space, PoolId pool, std::size_t most = longestList);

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

  // Visits the cells that the lanes have yet to hand out. A thread that was stopped in the inline path may be taking
  // one that is next.
  void forEachListed(FunctionRef<void(Address cell, bool isNext)> visit) const;

  // Lets go of every span, in a pause. Returns about how many claimed bytes were left unused.
  std::size_t retire(const Space& space);

private:
  struct Claim {
    List* list;
    BlockIndex queued;
    std::uint16_t nextCell; // The first in that span that has not been looked at.
    std::uint16_t warmth;
    std::uint8_t batch;  // Spans in the last claim, or 0 if there was none since the last pause.
    bool hasStaleStates; // That span's vacant cells may still count as freed.
  };

  std::span<Address> listed(PoolId pool) const;

  Lanes& lanes_;
  List* spare_;
  std::size_t activeCount_ = 0;
  std::array<PoolId, poolCount> active_{}; // The pools with a claim since the last pause.
  std::array<Claim, poolCount> claims_{};
};

} // namespace gleaner::heap
