// What a program registers through Boehm's interface.
#pragma once

#include "lifetimes/disappearing_links.hpp"
#include "lifetimes/stepwise_finalizers.hpp"

namespace gleaner::lifetimes {

class Registrations {
public:
  explicit constexpr Registrations(const heap::Heap& heap)
      : finalizers(heap), shortLinks(heap.space), longLinks(heap.space), heap_(heap) {}

  // These change under the lifetimes' lock.
  StepwiseFinalizers finalizers;
  DisappearingLinks shortLinks, longLinks; // Cleared before an object is finalized, and only after.
  platform::RangeSet roots;
  // While this is above 0, only freed blocks are reclaimed. Collections go on, because malloc depends on them.
  Relaxed<int> disablings;

  // Of the collections that were not disabled: how many, and the bytes that threads had claimed by the last.
  Relaxed<std::size_t> collections, claimedAtLast;

  // The rest is for a pause.

  void forEachRoot(FunctionRef<void(Range)> visit) const {
    visit(finalizers.queueAsRoot());
    for (const Range range : roots) visit(range);
  }

  // The steps of a collection's last pause, in order.
  void markDependents(LateMarker& marker, bool full, FunctionRef<void(Range words)> markQuickly);
  void queueDead(LateMarker& marker);
  void dropUnmarked(const LateMarker& marker);

private:
  void markAllButFreed(FunctionRef<void(Range words)> markQuickly) const;

  const heap::Heap& heap_;
  bool isFull_ = false;
};

} // namespace gleaner::lifetimes
