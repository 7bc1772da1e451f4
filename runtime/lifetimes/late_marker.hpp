// Marks what is alive only because some other object is: a weak map's values, the contexts of callbacks, and what
// trace functions report. It also marks dead objects for their finalizers, and finds the order for those.
//
// It runs alone in a collection's last pause, and looks up each cell that it marks. So a chain of such objects takes
// one pass, not a round of marking for each link.
#pragma once

#include "lifetimes/callbacks.hpp"

namespace gleaner::lifetimes {

// Whether an address is in a block that the program has freed.
inline bool isFreed(const heap::Space& space, Address address) {
  if (!space.contains(address) || !space.spanAt(address).hasFreed) return false;
  const auto cell = space.find(address);
  return cell && space.stateOf(*cell) == heap::CellState::freed;
}

class LateMarker {
public:
  constexpr LateMarker(heap::Heap& heap, Callbacks& callbacks) : heap_(heap), callbacks_(callbacks) {}

  // True outside the heap.
  bool isAlive(Address address) const { return unmarkedCellAt(address) == 0; }

  // Keeps `value` if both holders are alive, now or later in this pause.
  void keepWith(Address value, Address holder, Address otherHolder = 0);
  // Keeps what a cell's trace functions report, if it is alive now or later.
  void traceIfAlive(Address cell);

  // Marks all that those have made alive. What they found at once goes to the ordinary markers, which are faster.
  void catchUp(FunctionRef<void(Range words)> markQuickly);

  // Marks what `root` reaches. Reports each new cell after all that it reaches, apart from those in a cycle with it.
  void markFrom(Address root, FunctionRef<void(Address cell)> report);

  // A leaf keeps nothing that is not marked yet, so it can be marked without a search.
  bool isLeaf(const heap::Cell& cell) const;
  void markLeaf(Address cell);

  // Ends the pause's work. Returns the bytes that this marker marked.
  std::size_t finish();

  // The bytes of cells that were traced in this pause, which every pause has to do again.
  std::size_t tracedBytes = 0;

private:
  struct Waiter {
    Address holder, otherHolder;
    Address value;      // Or 0, to trace the holder.
    std::size_t before; // The holder's previous waiter, counting from 1.
  };

  struct Frame {
    std::size_t position, firstEdge;
  };

  // The start of the cell that an address points into, or 0 if it is marked or there is none.
  Address unmarkedCellAt(Address address) const;
  void wait(Waiter waiter);
  void wake(Address holder);
  void enter(const heap::Cell& cell);
  void leave(FunctionRef<void(Address)> report);
  void closeCycle(Address cell);
  void drain(FunctionRef<void(Address)> report);

  heap::Heap& heap_;
  Callbacks& callbacks_;
  std::size_t markedBytes_ = 0;

  platform::PageVector<Waiter> waiters_;
  platform::AddressMap<std::size_t> lastWaiter_;

  // The path-based search for strong components (Gabow, 2000), without recursion.
  platform::PageVector<Address> edges_, path_;
  platform::PageVector<Frame> frames_;
  platform::PageVector<std::size_t> components_; // Where each unfinished one begins on the path.
  platform::AddressMap<std::size_t> positions_;  // On the path. Filled only once there is a cycle,
  std::size_t indexed_ = 0;                      // and this far.
};

} // namespace gleaner::lifetimes
