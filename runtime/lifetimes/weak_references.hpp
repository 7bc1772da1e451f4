// A weak reference points to a cell that no marker scans, and that a collection empties when its target dies.
#pragma once

#include "lifetimes/late_marker.hpp"

namespace gleaner::lifetimes {

class WeakReferences {
public:
  explicit constexpr WeakReferences(const heap::Space& space) : space_(space) {}

  // Needs the lifetimes' lock.
  void add(gleaner_weak& weak) { cells_.push(&weak); }

  // The steps of a collection's last pause, in order.

  void offerValues(LateMarker& marker, bool full) {
    if (full) oldCount_ = 0;
    for (gleaner_weak* weak : young()) {
      if (*weak->state == GLEANER_WEAK_FREED) clear(*weak);
      if (weak->value)
        marker.keepWith(heap::withoutTag(addressOf(weak->value)), addressOf(weak),
                        heap::withoutTag(addressOf(weak->target)));
    }
  }

  void clearDead(const LateMarker& marker) {
    for (gleaner_weak* weak : young())
      if (!marker.isAlive(heap::withoutTag(addressOf(weak->target)))) clear(*weak);
  }

  void dropUnmarked() {
    const auto isSpent = [&](const gleaner_weak* weak) { return !weak->target || !space_.isMarked(addressOf(weak)); };
    cells_.setEnd(std::remove_if(cells_.begin() + oldCount_, cells_.end(), isSpent));
    oldCount_ = cells_.size();
  }

private:
  static void clear(gleaner_weak& weak) {
    weak.target = nullptr;
    weak.value = nullptr;
  }

  // The older ones, their targets and their values all stay marked until the next full collection.
  std::span<gleaner_weak*> young() const { return {cells_.begin() + oldCount_, cells_.end()}; }

  const heap::Space& space_;
  platform::PageVector<gleaner_weak*> cells_;
  std::size_t oldCount_ = 0;
};

} // namespace gleaner::lifetimes
