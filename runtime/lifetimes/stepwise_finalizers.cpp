#include "lifetimes/stepwise_finalizers.hpp"

namespace gleaner::lifetimes {

using Order = StepwiseFinalizer::Order;

StepwiseFinalizer StepwiseFinalizers::exchange(const StepwiseFinalizer& finalizer) {
  StepwiseFinalizer* known = alive_.find(finalizer);
  const StepwiseFinalizer old = known && known->callback ? *known : StepwiseFinalizer{};
  if (finalizer.callback)
    alive_.replace(known, oldCount_, finalizer);
  else if (known)
    known->cancel();
  return old;
}

// An earlier finalizer may have freed what comes next.
std::optional<StepwiseFinalizer> StepwiseFinalizers::take() {
  while (taken_ < queue_.size())
    if (const StepwiseFinalizer& next = queue_[taken_++]; !isFreed(heap_.space, next.object)) return next;
  taken_ = 0;
  queue_.clear();
  queue_.trim();
  hasDue_ = false;
  return {};
}

void StepwiseFinalizers::offerContexts(LateMarker& marker, bool full) {
  if (full) oldCount_ = 0;
  for (StepwiseFinalizer& record : alive_.from(oldCount_)) {
    if (isFreed(heap_.space, record.object)) record.cancel();
    if (record.callback) marker.keepWith(heap::withoutTag(record.context), 0);
  }
}

void StepwiseFinalizers::markFields(LateMarker& marker, const StepwiseFinalizer& finalizer) const {
  const auto cell = heap_.space.find(finalizer.object);
  if (!cell) return;
  heap_.forEachCandidate(*cell, cell->range(), [&](Address at) {
    const Address target = heap::withoutTag(heap::readWord(at));
    const bool isIgnored = finalizer.order == Order::ignoresSelf && cell->range().contains(target);
    if (!isIgnored && !marker.isAlive(target)) marker.markFrom(target, [](Address) {});
  });
}

void StepwiseFinalizers::queueDead(LateMarker& marker) {
  const std::span<StepwiseFinalizer> young = alive_.from(oldCount_);
  const auto isUnmarked = [&](const StepwiseFinalizer& record) {
    return record.callback && !heap_.space.isMarked(record.object);
  };

  // Whatever an ordered object leads to waits for a later collection.
  for (const StepwiseFinalizer& record : young)
    if (record.order != Order::unordered && isUnmarked(record)) {
      markFields(marker, record);
      if (!isUnmarked(record)) ++cycles_;
    }
  for (StepwiseFinalizer& record : young) record.isDying = isUnmarked(record);
  for (const StepwiseFinalizer& record : young)
    if (record.isDying && record.order == Order::unordered) markFields(marker, record);

  alive_.removeIf(oldCount_, [&](const StepwiseFinalizer& record) {
    if (!record.isDying || (record.order == Order::last && !isUnmarked(record))) return !record.callback;
    marker.markFrom(record.object, [](Address) {});
    queue_.push(record);
    hasDue_ = true;
    return true;
  });
  oldCount_ = alive_.size();
}

} // namespace gleaner::lifetimes
