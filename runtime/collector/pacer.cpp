#include "collector/pacer.hpp"

#include <algorithm>
#include <utility>

namespace gleaner::collector {
namespace {

// On top of its percentage, a heap gets up to this much for gaps between scattered survivors, and once it is large
// enough that its collections take milliseconds.
constexpr std::size_t largeEnough = 8 * mib;
constexpr std::size_t smallHeapBonus = 5 * mib;

// After a young collection that keeps more than this share of what it sees, this many are full.
constexpr double futileSurvival = 0.67;
constexpr std::size_t fullsAfterFutileYoung = 4;

// The first write to a protected page, with the scan that finds it and the huge page that it breaks up.
constexpr Duration faultCost = 2500ns;

// Where young collections save nothing, tracking is still worth it to break up marking that takes this long.
constexpr Duration longestPlainPause = 100ms;

// Below this, a full collection is as quick as a young one.
constexpr std::size_t leastLiveToTrack = 1 * mib;

// Old objects may die while nothing new survives. Only a full collection finds that out.
constexpr std::size_t goalsBetweenFulls = 10;

// After a peak, the goal falls by one byte for this many allocated.
constexpr std::size_t allocatedPerByteOfDecay = 10;

// The last of the spare memory goes back to the system over this much CPU time, or a heap that swings up and down would
// fault it in at each swing.
constexpr Duration releaseTime = 2s;

// The headroom shrinks to no less than this part, for malloc's blocks or for a program that allocates slowly.
constexpr double leastPartOfHeadroom = 0.4;

// Full collections may take this share of the process's CPU time before they are worth more memory.
constexpr double negligibleShare = 0.025;

// Marking that should take longer than the first goes straight to the helpers, which costs the program another pause.
// Marking that turns out to take longer than the second goes to them too.
constexpr Duration worthHandingOver = 500us;
constexpr Duration markTimeInPause = 900us;

using Seconds = std::chrono::duration<double>;

std::size_t partOf(std::size_t bytes, double part) {
  return static_cast<std::size_t>(static_cast<double>(bytes) * part);
}

double mallocShare(const Measurements& last) {
  const auto claimed = static_cast<double>(last.allocatedBytes + last.unusedBytes + 1);
  return std::min(static_cast<double>(last.manualBytes) / claimed, 1.0);
}

Duration faultTime(const Measurements& last) { return faultCost * static_cast<Duration::rep>(last.faultedPages); }
Duration trackingTime(const Measurements& last) { return faultTime(last) + 2 * last.protectingTime; }

// A program that frees by hand is used to an allocator's memory, and its blocks are several times as quick to mark. So
// an amount of headroom shrinks with malloc's share of the allocation.
std::size_t lessForMalloc(std::size_t bytes, const Measurements& last) {
  return bytes - partOf(bytes, (1 - leastPartOfHeadroom) * mallocShare(last));
}

// Even with little live data, a collection must buy enough allocation to repay its pauses.
std::size_t leastHeadroom(const Measurements& last) {
  const std::size_t forThreads = last.threads * 64 * kib + last.busyThreads * 192 * kib;
  return std::max(Pacer::leastBudget, lessForMalloc(last.rootBytes / 2, last) + forThreads);
}

// A large heap may be quick to collect: it holds numbers, is untouched, or is old and unchanging. Allocating more than
// this between its collections would only take memory, and miss the cache.
std::size_t mostBudgetFor(Duration cost) { return 8 * mib + static_cast<std::size_t>(cost / 1us) * 192 * kib; }

} // namespace

Duration Pacer::allowanceFor(const Plan& plan, std::size_t pauses, const Round& last, std::size_t allocatedBytes) {
  if (pauses == 0) return plan.startsInBackground ? 0us : markTimeInPause;

  // Slowing allocation does not slow writes. A program that writes as fast as the helpers rescan would keep a
  // collection from ever ending.
  constexpr std::size_t patience = pausesBeforeSlowing + 3;
  double scale = 1;
  for (std::size_t pause = patience; pause < pauses; ++pause) scale *= 1.25;
  const double share =
      std::min(1.0, static_cast<double>(allocatedBytes) / static_cast<double>(last.allocatedBytes + 1));
  // The first round of a full collection says nothing of what a rescan takes.
  const bool isPredictable = pauses > 1 || !plan.full;
  if (isPredictable && last.markTime * share > worthHandingOver * scale) return 0us;
  return std::chrono::duration_cast<Duration>(markTimeInPause *
                                              std::max(1.0, scale * worthHandingOver / markTimeInPause));
}

bool Pacer::isOutrun(const Measurements& current) const {
  return faultTime(current) + current.markTime - current.firstRoundTime >
         2 * std::max({plainMarkTime_, current.firstRoundTime, Duration(1ms)});
}

Duration Pacer::delayFor(std::size_t bytes, std::size_t busyThreads) {
  return 500us * static_cast<Duration::rep>(divideUp(bytes, 128 * kib) * busyThreads);
}

void Pacer::updateGoal(const Measurements& last, const Settings& settings) {
  allocatedSinceFull_ += last.allocatedBytes;
  if (!last.full) return;

  // What is allocated during a collection survives it as new objects do, and much of that is garbage by its end.
  const std::size_t floating = partOf(last.overlapBytes, survival_);
  const std::size_t live = last.liveBytes - std::min(floating, last.liveBytes / 2);
  const std::size_t gaps = last.usedBytes - std::min(last.usedBytes, last.liveBytes);
  const std::size_t bonus = std::min(std::max(2 * gaps, live - std::min(live, largeEnough)), smallHeapBonus);
  // Boehm's collector leaves little room for these, and programs expect no more memory here than there.
  const std::size_t weighed = live - std::min(live, last.atomicBytes / 8 * 7);
  const std::size_t usual = weighed / 100 * settings.growthPercent + bonus;
  // Memory is judged for the whole process, so a large program has more to spare.
  const std::size_t wanted = std::min(lessForMalloc(usual, last), lessForSlowness(usual, last)) + last.fileBytes / 5;
  const std::size_t headroom = std::max(std::min(wanted, usual), leastHeadroom(last));

  isGrowing_ = last.liveBytes > liveAfterFull_ + allocatedSinceFull_ / 2;

  // A heap that swings up and down goes on using the memory that it needed lately.
  const std::size_t decay = std::min(goal_, std::exchange(allocatedSinceFull_, 0) / allocatedPerByteOfDecay);
  goal_ = std::max({live + headroom, last.liveBytes + headroom / 4 * 3, goal_ - decay});
  liveAfterFull_ = last.liveBytes;
  fullOverlap_ = last.overlapBytes;
}

std::size_t Pacer::lessForSlowness(std::size_t headroom, const Measurements& last) const {
  if (last.sinceLastFull <= 0us) return headroom;
  const std::size_t enough = partOf(allocatedSinceFull_, fullCost_ / negligibleShare / last.sinceLastFull);
  return std::clamp(enough, partOf(headroom, leastPartOfHeadroom), headroom);
}

bool Pacer::isExhausted(const Measurements& last, const Settings& settings) {
  constexpr std::size_t mostCramped = 4;
  if (!last.full) return false;
  if (!isCramped(last, settings.heapLimit))
    crampedFulls_ = 0;
  else if (!last.wasAskedFor)
    ++crampedFulls_;
  return crampedFulls_ == mostCramped && std::exchange(crampedFulls_, 0) > 0;
}

// Scattered writes to old objects can cost the program more, in faults and in waiting for rescans, than full pauses.
bool Pacer::shouldTrack(const Measurements& last, const Settings& settings, std::size_t headroom) {
  // New blocks then lie among the old ones everywhere, and a young collection scans nearly all that a full one does.
  const bool isYoungFutile = mallocShare(last) > 0.75 || last.excusedBytes > last.liveBytes;
  if (isYoungFutile && fullMarkTime_ < longestPlainPause) return false;
  if (untrackedLeft_ > 0) return --untrackedLeft_ == 0;
  if (!last.tracked) return last.liveBytes >= leastLiveToTrack;
  if (plainMarkTime_ < 1us) return true;

  // What a helper marks costs the program nothing, unless the program has to wait for it or has no processor to spare.
  // But one that does more than a full collection would is chasing the program's writes, and takes its cache lines.
  const Duration beyondFull = last.markTime - (last.full ? last.firstRoundTime : 0us);
  const bool isPlainBearable = plainMarkTime_ < longestPlainPause && !isGrowing_;
  const Duration chasing = isPlainBearable ? beyondFull - plainMarkTime_ : 0us;
  const Duration marking = settings.markers > last.busyThreads ? std::max(last.helpingTime, chasing) : beyondFull;
  // The helpers would halve a plain pause. That does not count where it is still long, or soon will be.
  const bool isShort = settings.markers > 1 && plainMarkTime_ < 20ms && !isGrowing_;
  const Duration plainPause = isShort ? plainMarkTime_ / 2 : plainMarkTime_;
  const double inFullCollections = Seconds(trackingTime(last) + marking) / plainPause;
  const double fullCollectionsSaved = static_cast<double>(last.allocatedBytes) / static_cast<double>(headroom);
  trackingDebt_ = std::max(0.0, trackingDebt_ + inFullCollections - fullCollectionsSaved);
  constexpr double mostDebt = 2;
  if (trackingDebt_ < mostDebt) return true;
  trackingDebt_ = 0;
  untrackedLeft_ = untrackedSpell_;
  untrackedSpell_ = std::min<std::size_t>(untrackedSpell_ * 4, 256);
  return false;
}

void Pacer::updateCosts(const Measurements& last) {
  (last.full ? fullMarkTime_ : youngMarkTime_) = last.full ? last.markTime : last.firstRoundTime;
  // A first round that comes just after the program has dropped its data says little of the rest.
  if (last.full) plainMarkTime_ = std::max(last.firstRoundTime, plainMarkTime_ / 4 * 3);
  Duration& cost = last.full ? fullCost_ : youngCost_;
  cost = std::max(cost / 2, std::max(last.markTime, last.pauseTime) + trackingTime(last));
}

void Pacer::updateKept(const Measurements& last, std::size_t goal) {
  // What the last round needed, gaps and all, would only be faulted in again.
  const std::size_t needed = std::max(last.peakBytes, last.liveBytes + last.allocatedBytes);
  const std::size_t wanted = std::max(goal, std::min(2 * goal, needed)) + goal / 8 + leastBudget;
  const std::size_t lingering = partOf(keptBytes_, std::max(0.0, 1 - Seconds(last.sinceLastFull) / releaseTime));
  keptBytes_ = std::clamp(lingering, wanted, 2 * wanted);
}

Plan Pacer::update(const Measurements& last, const Settings& settings) {
  updateCosts(last);
  updateGoal(last, settings);
  const std::size_t liveBefore = std::exchange(liveAfterLast_, last.liveBytes);
  if (!last.full) {
    survival_ = static_cast<double>(last.liveBytes - liveBefore) / static_cast<double>(last.allocatedBytes + 1);
    if (survival_ > futileSurvival) fullsBeforeYoung_ = fullsAfterFutileYoung;
  } else if (fullsBeforeYoung_ > 0) {
    --fullsBeforeYoung_;
  }

  const std::size_t goal = settings.heapLimit == 0 ? goal_ : std::min(goal_, settings.heapLimit);
  // Even at the limit, a collection must buy some allocation.
  const auto roomAbove = [&](std::size_t bytes) { return std::max(goal - std::min(goal, bytes), leastBudget / 3); };
  const std::size_t headroom = roomAbove(liveAfterFull_), room = roomAbove(last.liveBytes);

  Plan plan;
  plan.track = shouldTrack(last, settings, headroom);
  const bool generational = plan.track && settings.mayTrack;
  const bool needsFull = !generational || fullsBeforeYoung_ > 0 || room < headroom * 3 / 5;
  plan.full = needsFull || allocatedSinceFull_ > goal * goalsBetweenFulls;
  if (!generational)
    plan.budget = room;
  else if (needsFull) // Early enough to end as the room runs out.
    plan.budget = std::max(room - std::min(room, fullOverlap_ + fullOverlap_ / 8), room / 8);
  else
    plan.budget = std::min(room, std::max(leastHeadroom(last), headroom * 2 / 5));
  plan.budget = std::min(plan.budget, mostBudgetFor(needsFull ? fullCost_ : youngCost_));
  plan.budget += last.unusedBytes;
  plan.slowDownAt = room + last.unusedBytes;

  const Duration expected = plan.full ? fullMarkTime_ : youngMarkTime_;
  plan.startsInBackground = expected > worthHandingOver;
  plan.isQuick = expected < 2ms;
  plan.wantsHelpers = std::max(fullMarkTime_, expected) > worthHandingOver || last.liveBytes > leastBudget;
  plan.isExhausted = isExhausted(last, settings);
  plan.footprint = goal;
  updateKept(last, goal);
  plan.keptBytes = settings.heapLimit == 0 ? keptBytes_ : std::min(keptBytes_, settings.heapLimit);
  return plan;
}

} // namespace gleaner::collector
