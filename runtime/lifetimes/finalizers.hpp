// The objects that want code run when they die, and the queue of those that have.
//
// A destructor runs once, whoever calls it. In a cycle of counted references, the one that a finalizer starts leads
// round to the same object again. So a finalized object keeps its record until its cell is reclaimed.
#pragma once

#include <optional>

#include "lifetimes/finalizer_list.hpp"
#include "lifetimes/late_marker.hpp"

namespace gleaner::lifetimes {

class Finalizers {
public:
  explicit constexpr Finalizers(const heap::Space& space) : space_(space) {}

  // These two need the lifetimes' lock.
  [[gnu::always_inline]] void add(const Finalizer& finalizer) {
    if (!alive_.isIndexed() || finalizer.callback || !tryRenewing(finalizer.object, finalizer.destructor()))
      alive_.push(finalizer);
  }
  // The program is about to destroy an object. Returns false if a finalizer has done that already.
  bool cancel(Address object, abi::Key destructor);

  // These two are for one thread at a time, which must not be stopped in them.
  // Takes the next one to run, once the one before has finished.
  std::optional<Finalizer> take();
  // After the last.
  void noteFinished() { finished_ = taken_; }

  // Counts since the program began, which any thread may read.
  std::size_t queued() const { return queued_; }
  std::size_t finished() const { return finished_; }
  std::size_t queuedBeforeLastCollection() const { return queuedBefore_; }
  bool hadBacklog() const { return hadBacklog_; } // At the last collection.

  // The rest is for a pause.

  Range queueAsRoot() const { return {addressOf(queue().data()), addressOf(queue().data() + queue().size())}; }

  // The steps of a collection's last pause, in order.
  void offerContexts(LateMarker& marker, bool full);
  void queueDead(LateMarker& marker);
  void dropUnmarked();

private:
  std::span<Finalizer> queue() const { return dead_.from(dead_.size() - (queued_ - taken_)); }
  bool tryRenewing(Address object, abi::Key destructor);
  void findDying(const LateMarker& marker);
  void queueInOrder(LateMarker& marker);

  alignas(platform::lineSize) FinalizerList alive_;
  std::size_t oldCount_ = 0; // These are in marked cells.
  // The thread that runs finalizers reads the next group all the time.
  alignas(platform::lineSize) const heap::Space& space_;
  FinalizerList dead_; // Ends with the queue.
  bool isFull_ = false;
  Relaxed<std::size_t> queued_, queuedBefore_;
  Relaxed<bool> hadBacklog_;

  // Scratch for queueDead.
  struct Dying {
    Address cell;
    std::uint32_t record; // Among the young ones.
    std::uint32_t before; // The cell's previous one, counting from 1.
  };
  platform::PageVector<Dying> dying_;
  platform::AddressMap<std::uint32_t> lastDying_; // For the cells whose order matters.
  platform::PageVector<Finalizer> backwards_;

  alignas(platform::lineSize) std::size_t taken_ = 0;
  Relaxed<std::size_t> finished_;
};

} // namespace gleaner::lifetimes
