// Finalizers by Boehm's rules. An object has at most one, which can be replaced. It is not due while another object
// with an ordered finalizer leads to it, so a chain loses one object in each collection, and a cycle none.
#pragma once

#include <optional>

#include "lifetimes/late_marker.hpp"
#include "lifetimes/record_list.hpp"

namespace gleaner::lifetimes {

struct StepwiseFinalizer {
  enum class Order : std::uint8_t {
    ordered,
    ignoresSelf, // Its pointers to itself are no cycle.
    unordered,   // It holds nothing back.
    last,        // Ordered, and held back by unordered objects too.
  };

  Address object = 0;
  gleaner_finalizer callback = nullptr; // Null for none.
  Address context = 0;                  // A root.
  Order order = Order::ordered;
  bool isDying = false; // Scratch for a pause.
  std::uint32_t before = 0;

  Address key() const { return object; }
  bool matches(const StepwiseFinalizer& other) const { return object == other.object; }
  void cancel() { callback = nullptr; }
};

class StepwiseFinalizers {
public:
  explicit constexpr StepwiseFinalizers(const heap::Heap& heap) : heap_(heap) {}

  // These need the lifetimes' lock.
  // The object must begin a cell. Returns the finalizer that it had.
  StepwiseFinalizer exchange(const StepwiseFinalizer& finalizer);
  std::optional<StepwiseFinalizer> take();

  bool hasDue() const { return hasDue_; }
  // The number of objects in cycles that collections have found since the last call.
  std::size_t takeCycleCount() { return cycles_.load(std::memory_order_relaxed) == 0 ? 0 : cycles_.exchange(0); }

  // The rest is for a pause.

  Range queueAsRoot() const { return {addressOf(queue_.begin() + taken_), addressOf(queue_.end())}; }

  // The steps of a collection's last pause, in order.
  void offerContexts(LateMarker& marker, bool full);
  void queueDead(LateMarker& marker);

private:
  void markFields(LateMarker& marker, const StepwiseFinalizer& finalizer) const;

  const heap::Heap& heap_;
  RecordList<StepwiseFinalizer> alive_;
  std::size_t oldCount_ = 0; // These and their contexts stay marked until the next full collection.
  platform::PageVector<StepwiseFinalizer> queue_;
  std::size_t taken_ = 0;
  Relaxed<bool> hasDue_;
  std::atomic<std::size_t> cycles_ = 0;
};

} // namespace gleaner::lifetimes
