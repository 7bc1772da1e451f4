// Counts the objects that each collection finds dead and not freed.
//
// The heap keeps no record of which cells are allocated. So every vacant cell is kept in the state `freed` until a lane
// gets it, and goes back to that if the lane does not use it. An unmarked cell in any other state is then a leak.
#pragma once

#include "collector/observer.hpp"
#include "inspect/shared_cycles.hpp"

namespace gleaner::inspect {

class LeakFinder final : public collector::Observer {
public:
  explicit constexpr LeakFinder(const heap::Heap& heap) : heap_(heap), cycles_(heap) {}

  // A thread that is ending may also call this for itself, where it cannot be stopped.
  void beforeRetiring(const heap::ThreadCache& cache) override;
  void afterMarking(bool full) override;

  // These two are for when no collection can run.

  // Prints the leaks so far, and returns whether there were any.
  bool report();
  void forget();

private:
  struct Tally {
    std::size_t objects, bytes;
  };

  bool mayHaveLeaks(heap::BlockIndex head) const;
  void count(const heap::Cell& cell);

  const heap::Heap& heap_;
  platform::PageVector<Tally> tallies_; // Two for each type: its objects and its arrays.
  // Cells that a stopped thread may or may not have been taking, which are never reported.
  platform::AddressMap<bool> doubtful_;
  SharedCycles cycles_;
};

} // namespace gleaner::inspect
