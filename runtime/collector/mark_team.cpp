#include "collector/mark_team.hpp"

#include <mutex>
#include <utility>

#include "platform/threads.hpp"

namespace gleaner::collector {
namespace {

// Most young collections end before a helper could wake.
constexpr Duration soloTime = 150us;
// A marker that ran out of work usually gets more within one step of another's.
constexpr Duration spinTime = 40us;
constexpr Duration helperIdleLife = 1s;

} // namespace

void MarkTeam::recruit(std::size_t count) {
  for (std::size_t present = helpers_; present < count; present = helpers_) {
    if (!helpers_.compare_exchange_strong(present, present + 1) || platform::startHelperThread(runHelper, this))
      continue;
    --helpers_;
    return;
  }
}

void* MarkTeam::runHelper(void* team) {
  static_cast<MarkTeam*>(team)->help();
  return nullptr;
}

void MarkTeam::help() {
  Marker marker(heap_, notesStrays_);
  for (bool isNeeded = true; isNeeded;) {
    const platform::Event::Ticket ticket = forHelpers_.ticket();
    if (join(marker)) {
      takePart(marker, Time::min(), never);
      continue;
    }
    if (heap_.freeBlocks.ahead.faultOneIn(heap_.space)) continue;
    ++waiting_;
    isNeeded = forHelpers_.wait(ticket, isIdle() ? 0us : spinTime, Clock::now() + helperIdleLife);
    --waiting_;
  }
  marker.releaseMemory();
  --helpers_;
}

void MarkTeam::countParts() {
  hasOffer_ = !offered_.empty() || !roots_.empty() || wantsTidy_;
  parts_ = working_ + (hasOffer_ ? 1 : 0);
}

bool MarkTeam::join(Marker& marker) {
  std::unique_lock guard(lock_);
  if (!hasOffer_ && marker.work.empty()) return false;
  ++working_;
  offered_.moveAllTo(marker.work);
  const bool tidies = std::exchange(wantsTidy_, false);
  countParts();
  guard.unlock();
  if (tidies) tidy_(owner_);
  return true;
}

void MarkTeam::takePart(Marker& marker, Time shareFrom, Time deadline) {
  const Time start = Clock::now();
  scanRoots(marker);
  Time now = Clock::now();
  while (!marker.work.empty() && now < deadline) {
    if (now >= shareFrom && parts_ < seats_ && waiting_ > 0 && !hasOffer_ && marker.work.isWorthSharing())
      offer([&] { marker.work.moveSomeTo(offered_); });
    marker.step();
    now = Clock::now();
  }
  marker.trimMemory();
  leave(marker, now - start);
}

void MarkTeam::addRoot(Range range) {
  // Pieces overlap, for the pointers that lie across a cut.
  constexpr std::size_t piece = 128 * kib;
  if (range.size() < piece) return leader_.scanRoot(range);
  const std::scoped_lock guard(lock_);
  for (Address at = range.begin; at < range.end; at += piece, ++unscannedRoots_)
    roots_.push(range.within({at, at + piece + wordSize}));
}

void MarkTeam::scanRoots(Marker& marker) {
  while (unscannedRoots_ > 0) {
    std::unique_lock guard(lock_);
    if (roots_.empty()) return;
    const Range range = roots_.pop();
    countParts();
    guard.unlock();
    marker.scanRoot(range);
    if (--unscannedRoots_ == 0) forLeader_.notify();
  }
}

void MarkTeam::offer(FunctionRef<void()> addWork) {
  {
    const std::scoped_lock guard(lock_);
    addWork();
    countParts();
  }
  forLeader_.notify();
  forHelpers_.notify();
}

void MarkTeam::leave(Marker& marker, Duration time) {
  const bool handsOver = !marker.work.empty();
  {
    const std::scoped_lock guard(lock_);
    marker.work.moveAllTo(offered_);
    marker.postponed.moveTo(postponed_, marker.postponed.size());
    marker.abandoned.moveTo(abandoned_, marker.abandoned.size());
    totals_.markedBytes += marker.takeMarkedBytes();
    totals_.time += time;
    --working_;
    countParts();
  }
  if (isIdle()) forLeader_.notify();
  if (handsOver) forHelpers_.notify();
}

bool MarkTeam::work(std::size_t seats, Time deadline) {
  seats_ = seats;
  const Time shareFrom = Clock::now() + soloTime;
  if (unscannedRoots_ > 0) offer([] {});
  while (true) {
    const platform::Event::Ticket ticket = forLeader_.ticket();
    if (leader_.isInPause) {
      const std::scoped_lock guard(lock_);
      postponed_.moveTo(leader_.work.parts, postponed_.size());
    }
    if (join(leader_)) {
      takePart(leader_, shareFrom, deadline);
    } else if (!isIdle()) {
      ++waiting_;
      forLeader_.wait(ticket, spinTime, unscannedRoots_ > 0 ? never : deadline);
      --waiting_;
    }
    if (isIdle() && (postponed_.empty() || !leader_.isInPause)) return true;
    if (Clock::now() >= deadline && unscannedRoots_ == 0) return false;
  }
}

void MarkTeam::clearAbandoned() {
  const std::scoped_lock guard(lock_);
  while (!abandoned_.empty()) leader_.clearDeadIn(abandoned_.pop());
}

void MarkTeam::waitUntilIdle(Time deadline) {
  platform::Event::Ticket ticket = forLeader_.ticket();
  while (!isIdle() && forLeader_.wait(ticket, 0us, deadline)) ticket = forLeader_.ticket();
}

void MarkTeam::tidyInBackground() {
  offer([&] { wantsTidy_ = true; });
}

MarkTeam::Totals MarkTeam::takeTotals() {
  const std::scoped_lock guard(lock_);
  totals_.markedBytes += leader_.takeMarkedBytes();
  return std::exchange(totals_, {});
}

} // namespace gleaner::collector
