#include "collector/pacer.hpp"

#include <algorithm>

namespace gleaner::collector {
namespace {

// A small heap gets up to this much on top of its percentage: memory is cheap there, and collections are not.
constexpr std::size_t smallHeapBonus = 8 * mib;

// The first write to a protected page, with its share of the scan that finds it.
constexpr Duration faultCost = 1us;

// Below this, a full collection is as quick as a young one.
constexpr std::size_t leastLiveToTrack = 1 * mib;

// Old objects may die while nothing new survives. Only a full collection finds that out.
constexpr std::size_t goalsBetweenFulls = 10;

} // namespace

std::size_t Pacer::goalFor(std::size_t liveBytes, const Settings& settings) {
  const std::size_t headroom = liveBytes / 100 * settings.growthPercent + std::min(liveBytes, smallHeapBonus);
  const std::size_t goal = liveBytes + std::max(headroom, leastBudget);
  return settings.heapLimit == 0 ? goal : std::min(goal, settings.heapLimit);
}

// Scattered writes to old objects can cost more in faults than young collections save in marking.
bool Pacer::shouldTrack(const Measurements& last, std::size_t headroom) {
  if (untrackedLeft_ > 0) return --untrackedLeft_ == 0;
  if (!last.tracked) return last.liveBytes >= leastLiveToTrack;
  if (fullMarkTime_ == 0us) return true;

  const Duration cost = faultCost * static_cast<Duration::rep>(last.faultedPages) + (last.full ? 0us : last.markTime);
  const double fullCollectionsSaved = static_cast<double>(last.allocatedBytes) / static_cast<double>(headroom);
  trackingDebt_ = std::max(0.0, trackingDebt_ + std::chrono::duration<double>(cost) / fullMarkTime_ - fullCollectionsSaved);
  constexpr double mostDebt = 2;
  if (trackingDebt_ < mostDebt) return true;
  trackingDebt_ = 0;
  untrackedLeft_ = untrackedSpell_;
  untrackedSpell_ = std::min<std::size_t>(untrackedSpell_ * 4, 256);
  return false;
}

Plan Pacer::update(const Measurements& last, const Settings& settings) {
  (last.full ? fullMarkTime_ : youngMarkTime_) = last.markTime;
  if (last.full) liveAfterFull_ = last.liveBytes;
  allocatedSinceFull_ = last.full ? 0 : allocatedSinceFull_ + last.allocatedBytes;
  const std::size_t goal = goalFor(liveAfterFull_, settings);
  // Even at the limit, a collection must buy some allocation.
  const auto roomAbove = [&](std::size_t bytes) { return std::max(goal - std::min(goal, bytes), leastBudget / 4); };
  const std::size_t headroom = roomAbove(liveAfterFull_), room = roomAbove(last.liveBytes);

  Plan plan;
  plan.track = shouldTrack(last, headroom);
  const bool generational = plan.track && last.tracked;
  plan.full = !generational || room < headroom * 2 / 3 || allocatedSinceFull_ > goal * goalsBetweenFulls;
  const std::size_t nursery = std::max(leastBudget, liveAfterFull_ / 4);
  plan.budget = (generational ? std::min(nursery, room) : room) + last.unusedBytes;
  plan.slowDownAt = room + last.unusedBytes;

  const Duration expected = plan.full ? fullMarkTime_ : youngMarkTime_;
  plan.startsInBackground = expected > markTimeInPause;
  plan.wantsHelpers = expected > markTimeInPause / 2 || last.liveBytes > leastBudget;
  plan.footprint = goal;
  // A heap that swings up and down keeps its pages for a few swings.
  if (last.full) keptBytes_ = std::max(goal + goal / 8, keptBytes_ - keptBytes_ / 4);
  plan.keptBytes = keptBytes_;
  return plan;
}

} // namespace gleaner::collector
