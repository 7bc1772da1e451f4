// Fresh chunks that a helper faults in before the program reaches them. The first touch of a chunk can take longer than
// filling it: milliseconds, in a virtual machine that has given its free memory back to the host.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "heap/space.hpp"

namespace gleaner::heap {

class ChunksAhead {
public:
  // These two take no lock, so that a helper never waits for a pause that it could be marking in.
  bool isAnyWanted() const { return countIn(State::wanted) > 0; }

  // Returns false if none is wanted. The contents do not change, so the chunk may come into use meanwhile.
  bool faultOneIn(const Space& space) {
    for (std::atomic<Slot>& slot : slots_) {
      Slot seen = slot;
      if (seen.state != State::wanted || !slot.compare_exchange_strong(seen, {seen.chunk, State::busy})) continue;
      platform::populate(space.rangeOfChunks(seen.chunk));
      seen.state = State::busy;
      slot.compare_exchange_strong(seen, {seen.chunk, State::ready});
      return true;
    }
    return false;
  }

  // The rest needs the heap's lock.

  std::size_t count() const { return slots_.size() - countIn(State::vacant); }
  bool isFull() const { return count() == slots_.size(); }

  void want(std::uint32_t chunk) { *std::ranges::find(slots_, State::vacant, stateOf) = {chunk, State::wanted}; }

  // One that is ready, or else one that no helper has begun.
  std::optional<std::uint32_t> take() {
    for (const State state : {State::ready, State::wanted})
      if (auto* const slot = std::ranges::find(slots_, state, stateOf); slot != slots_.end())
        return slot->exchange({}).chunk;
    return {};
  }

  // Lets go of them all, and visits those that may have memory.
  void clear(FunctionRef<void(std::uint32_t chunk)> visit) {
    for (std::atomic<Slot>& slot : slots_)
      if (const Slot last = slot.exchange({}); last.state >= State::busy) visit(last.chunk);
  }

private:
  // NOLINTNEXTLINE(performance-enum-size): padding would take part in the comparisons.
  enum class State : std::uint32_t { vacant, wanted, busy, ready };
  struct alignas(wordSize) Slot {
    std::uint32_t chunk;
    State state;
  };

  static State stateOf(const std::atomic<Slot>& slot) { return slot.load().state; }
  std::size_t countIn(State state) const { return std::ranges::count(slots_, state, stateOf); }

  std::array<std::atomic<Slot>, 2> slots_{};
};

} // namespace gleaner::heap
