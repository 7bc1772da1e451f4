// A collection is one or more pauses, each of which does the same:
//
//   1. Stop the threads, and take back their lists of vacant cells.
//   2. Queue the pages that were written since the last pause, and scan the roots.
//   3. Mark, for as long as the pause is allowed.
//   4. If nothing is left to mark, settle weak references and finalizers, sweep, and plan the next collection.
//      Otherwise the helpers carry on beside the program, and the first thread to need memory after they finish makes
//      the next pause.
//   5. Write-protect the chunks that hold old objects, and resume.
//
// One invariant makes that sound, with no barrier in the program: every marked object is queued, or lies on a written
// page, or points only to marked objects. New objects start unmarked, and marks stay set after a collection. So a
// young collection simply carries on from the last one, and a full one differs only in starting from clear marks.
// Where the kernel does not track writes, every collection is full and takes a single pause.
//
// Locks are taken in this order: the collector's, the threads', the mappings', the lifetimes', the heap's, the team's.
#include "collector/collector.hpp"

#include <mutex>
#include <new>

#include "base/saved_errno.hpp"
#include "platform/interrupt.hpp"
#include "platform/process_image.hpp"

namespace gleaner::collector {
namespace {

// While the helpers mark, the program looks in on them after allocating this much.
constexpr std::size_t pollStep = 128 * kib;

// For the collector's frames, and for the program's root sources and trace functions.
constexpr std::size_t stackSize = 1 * mib;

// A handler may protect a block or exit, so none may run in a thread that holds the collector's lock.
class WithoutHandlers {
  platform::BlockedSignals blocked_{platform::Interrupts::allowed};
};

// The thread can be stopped while it waits for the lock.
class Leadership : WithoutHandlers, public std::unique_lock<platform::Mutex> {
public:
  using unique_lock::unique_lock;
};

} // namespace

void Collector::start() {
  markers_ = options_.markers != 0 ? options_.markers : std::min<std::size_t>(platform::processorCount(), 16);
  const Address stack = platform::mapZeroes(stackSize);
  if (!stack) fatal("out of memory at start-up");
  stackTop_ = stack + stackSize;
  process_ = platform::processId();
}

bool Collector::mayCollect() const {
  return !roots::thisThread.isCollecting && !platform::Mutex::holdsAll && process_ == platform::processId();
}

// Returns false if it could not run `body`.
bool Collector::exclusively(FunctionRef<void()> body, Duration patience) {
  if (!mayCollect()) return false;
  const SavedErrno saved;
  const WithoutHandlers noHandlers;
  roots::thisThread.isCollecting = true;
  if (roots::thisThread.thread) { // Starting a thread allocates, which would make this one the program's.
    if (wantsHelpers_) team_.recruit(markers_ - 1);
    lifetimes_.callbacks.startWatchdog();
  }
  bool hasRun = false;
  const auto attempt = [&](Address stackPointer) {
    const std::scoped_lock guard(lock_);
    if (!deferral_.tryClose()) return;
    const platform::BlockedSignals blocked;
    stackPointer_ = stackPointer;
    // A fibre's stack may be small, and the collector's own pointers are not roots.
    platform::runOnStack(stackTop_, body);
    deferral_.reopen();
    hasRun = true;
  };
  const Time deadline = Clock::now() + patience;
  do platform::withRegistersOnStack(attempt);
  while (!hasRun && deferral_.waitForScopes(deadline));
  roots::thisThread.isCollecting = false;
  return hasRun;
}

void Collector::poll(std::size_t bytes) {
  const std::size_t claimed = heap_.claimedBytes() + bytes;
  if (team_.isIdle() || team_.helperCount() == 0) {
    // Where scopes put collections off, wait for them now and then.
    const bool waits = claimed > slowDownAt_ && claimed > deferredAt_ + 8 * pollStep;
    if (waits) deferredAt_ = claimed;
    const auto advanceIfDue = [&] {
      if (heap_.claimedBytes() + bytes > nextPoll_) advance(); // Unless another thread just did.
    };
    exclusively(advanceIfDue, waits ? 2ms : 0us);
  } else if (claimed > slowDownAt_) {
    slowDown(bytes);
  }
}

void Collector::allowCollections(Deferral::Scopes& own) {
  if (!deferral_.finishLeaving(own)) return;
  if (owesFull_)
    exclusively([&] { collectFully(Cause::request); });
  else
    beforeClaim(0);
}

void Collector::whileIdle(FunctionRef<void()> body) {
  const Leadership leadership(lock_);
  const platform::BlockedSignals blocked;
  if (!team_.isIdle()) platform::runOnStack(stackTop_, [&] { team_.work(markers_, never); });
  body();
}

void Collector::slowDown(std::size_t bytes) {
  if (platform::Mutex::holdsAll) return;
  const Time start = Clock::now(), deadline = start + Pacer::delayFor(bytes, busyThreads_);
  if (const Leadership leadership(lock_, std::try_to_lock); leadership) {
    const platform::BlockedSignals blocked;
    platform::runOnStack(stackTop_, [&] { team_.work(markers_, deadline); });
    cycle_.helpingTime += Clock::now() - start;
  } else {
    team_.waitUntilIdle(deadline);
  }
}

void Collector::advance() {
  if (!isCollecting_) begin(plan_.full);
  catchUp();
  const std::size_t allocated = heap_.claimedBytes() - claimedAtLastPause_;
  const bool isLast = team_.helperCount() == 0 || pacer_.isOutrun(cycle_);
  pause(isLast ? Allowance() : Pacer::allowanceFor(plan_, cycle_.pauses, cycle_.lastRound, allocated));
}

void Collector::collect(Cause cause) {
  if (!exclusively([&] { collectFully(cause); }, 1s)) owesFull_ = true;
}

void Collector::collectFully(Cause cause) {
  const bool wasUnderWay = isCollecting_;
  finish();
  if (cause == Cause::fullHeap && wasUnderWay) return;
  owesFull_ = false;
  begin(true);
  cycle_.wasAskedFor = cause == Cause::request;
  finish();
  if (cause == Cause::fullHeap) return;
  team_.work(markers_, never);
  plan_.keptBytes = 0;
  tidy();
}

bool Collector::inspect(FunctionRef<void(ForEachRoot)> look) {
  const auto collectAndLook = [&] {
    finish();
    look_ = look;
    collectFully(Cause::request);
    look_.reset();
  };
  return exclusively(collectAndLook, 1s);
}

// It marks for a millisecond at a time, so that the program can take the collection over if it starts allocating.
bool Collector::collectInBackground() {
  bool hasBegun = false, hasEnded = false;
  const auto step = [&] {
    if (!team_.work(markers_, Clock::now() + 1ms)) return;
    if (!isCollecting_ && hasBegun) {
      plan_.keptBytes = 0;
      tidy();
      hasEnded = true;
      return;
    }
    if (!isCollecting_) {
      begin(true);
      cycle_.wasAskedFor = hasBegun = true;
    }
    catchUp();
    pause(Pacer::allowanceFor(plan_, cycle_.pauses, {}, 0));
  };
  while (!hasEnded && exclusively(step)) platform::sleepFor(50us);
  return hasEnded;
}

void Collector::collectForStress() {
  exclusively([&] {
    finish();
    const std::size_t turn = statistics_.collections;
    begin(turn % 7 == 0 || (plan_.full && plan_.track));
    cycle_.wasAskedFor = true;
    pause(turn % 2 == 0 && team_.helperCount() > 0 ? Allowance(0us) : Allowance());
  });
}

bool Collector::step(Kind kind) {
  exclusively([&] {
    if (!isCollecting_) begin(kind == Kind::full);
    if (team_.isIdle())
      pause(0us);
    else
      team_.work(markers_, never);
  });
  return isCollecting_;
}

void Collector::begin(bool full) {
  catchUp(); // With tidying.
  cycle_ = {};
  cycle_.full = full || !heap_.writtenPages.isTracking();
  cycle_.liveBytes = cycle_.full ? 0 : statistics_.liveBytes;
  if (cycle_.full && !isEpochPrepared_) heap_.space.prepareNextEpoch();
  if (cycle_.full) isEpochPrepared_ = false;
  claimedAtBegin_ = heap_.claimedBytes();
  isCollecting_ = true;
}

void Collector::finish() {
  if (isCollecting_) pause({});
}

// Finishes the marking that the last pause handed over, and counts it.
void Collector::catchUp() {
  team_.work(markers_, never);
  const MarkTeam::Totals totals = team_.takeTotals();
  cycle_.liveBytes += totals.markedBytes;
  cycle_.markTime += totals.time;
  cycle_.lastRound.markTime += totals.time;
  if (cycle_.pauses <= 1) cycle_.firstRoundTime = cycle_.markTime;
}

void Collector::pause(Allowance allowance) {
  catchUp();
  const std::size_t claimed = heap_.claimedBytes();
  cycle_.lastRound = {claimed - std::exchange(claimedAtLastPause_, claimed), 0us};
  const Time start = Clock::now();
  const Duration cpuAtStart = platform::threadCpuTime();
  bool ended = false;
  {
    const roots::StoppedWorld world(threads_, stackPointer_);
    const std::scoped_lock mappingsGuard(mappings_.lock);
    const std::scoped_lock lifetimesGuard(lifetimes_.lock);
    const std::scoped_lock heapGuard(heap_.lock);
    ended = markInPause(world, allowance ? start + *allowance : never);
    if (cycle_.pauses++ > 0) cycle_.helpingTime += Clock::now() - start;
    if (ended) {
      finishMarking(world);
      sweepAndPlan(start);
    } else {
      protect({});
      if (!heap_.writtenPages.isTracking()) team_.work(markers_, never); // See WrittenPages::forEachTouched.
      team_.setSeats(std::max<std::size_t>(markers_ / 2, 1));
      nextPoll_ = heap_.claimedBytes() + pollStep;
      if (cycle_.pauses >= Pacer::pausesBeforeSlowing) slowDownAt_ = 0;
    }
  }
  account(Clock::now() - start, platform::threadCpuTime() - cpuAtStart, ended);

  if (!ended || !cycle_.full) return;
  if (team_.helperCount() > 0)
    team_.tidyInBackground();
  else
    tidy();
}

bool Collector::markInPause(const roots::StoppedWorld& world, Time deadline) {
  heap::Space& space = heap_.space;
  std::size_t busyThreads = 0;
  world.threads().forEach([&](roots::Thread& thread) {
    if (thread.cache.hasClaims()) ++busyThreads;
    if (observer_) observer_->beforeRetiring(thread.cache);
    cycle_.unusedBytes += thread.cache.retire(space);
  });
  busyThreads_ = cycle_.busyThreads = std::max(cycle_.busyThreads, busyThreads);

  heap_.widenTypes();
  Marker& marker = team_.leader();
  const bool startsAfresh = cycle_.full && cycle_.pauses == 0;
  cycle_.faultedPages += heap_.writtenPages.takeWritten([&](Range written) {
    if (!startsAfresh) marker.addRescan(written, &heap::Chunk::scannable);
  });
  if (startsAfresh) {
    space.beginNextEpoch();
    if (options_.verify) forgetStrays(heap_);
    if (!space.chunks().empty()) marker.addRescan(space.rangeOfChunks(0, space.chunks().size()), &heap::Chunk::manual);
  }
  cycle_.threads = world.threads().count();
  cycle_.rootBytes = 0;
  verifier_.beginPause();
  const auto mark = [&](Range range) { marker.scanRoot(range); };
  forEachRoot(world, [&](Range range, roots::Origin) {
    cycle_.rootBytes += range.size();
    options_.verify ? verifier_.copyRoot(range, mark) : team_.addRoot(range);
  });

  marker.isInPause = true;
  const bool ended = team_.work(markers_, heap_.writtenPages.isTracking() ? deadline : never);
  marker.isInPause = false;
  return ended;
}

void Collector::forEachRoot(const roots::StoppedWorld& world, roots::VisitRoot visit) {
  roots::forEachRoot(world, mappings_, heap_.space.range(), visit);
  lifetimes_.forEachRoot([&](Range range) { visit(range, {roots::Origin::Kind::lifetimes}); });
}

void Collector::finishMarking(const roots::StoppedWorld& world) {
  lifetimes_.markDependents(cycle_.full, [&](Range words) {
    Marker& marker = team_.leader();
    team_.addRoot(words);
    marker.isInPause = true;
    team_.work(markers_, never);
    marker.isInPause = false;
  });
  team_.clearAbandoned();
  if (options_.audit) auditor_.run();
  cycle_.liveBytes += lifetimes_.settleDead();
  cycle_.rootBytes += 8 * lifetimes_.marker.tracedBytes; // Far slower to go through than other roots.
  catchUp();
  if (options_.verify) verifier_.check(world.threads(), lifetimes_.finalizers.queueAsRoot());
  if (look_) (*look_)([&](roots::VisitRoot visit) { forEachRoot(world, visit); });
  if (observer_) observer_->afterMarking(cycle_.full);
}

void Collector::sweepAndPlan(Time pauseStart) {
  const bool isStressed = options_.stressPeriod != 0;
  mappings_.unsealDead();
  if (isStressed) poisonUnmarked(heap_, cycle_.full);
  cycle_.peakBytes = heap_.usedBytes();
  heap_.sweep(cycle_.full);

  const std::size_t claimed = heap_.claimedBytes();
  const std::size_t claimedInCycle = claimed - std::exchange(claimedAtLastEnd_, claimed);
  cycle_.allocatedBytes = claimedInCycle - std::min(claimedInCycle, cycle_.unusedBytes);
  const heap::Heap::Tally tally = heap_.takeTally();
  cycle_.manualBytes = tally.manualBytes;
  cycle_.excusedBytes = tally.excusedBytes;
  cycle_.atomicBytes = tally.atomicBytes;
  if (cycle_.full && 2 * tally.manualBytes > claimedInCycle) cycle_.fileBytes = platform::residentFileBytes();
  if (cycle_.full) {
    const Duration now = platform::processCpuTime(); // It starts again in the child of a fork.
    cycle_.sinceLastFull = now - std::min(now, std::exchange(processTimeAtFull_, now));
  }
  cycle_.overlapBytes = claimed - claimedAtBegin_;
  cycle_.usedBytes = heap_.usedBytes();
  cycle_.reusableBytes = heap_.reusableBytes();
  cycle_.protectingTime = std::exchange(protectingTime_, {});
  cycle_.tracked = heap_.writtenPages.isTracking();
  cycle_.pauseTime += Clock::now() - pauseStart;
  const bool mayTrack = options_.tracking && !options_.audit && !heap_.writtenPages.wasRefused();
  plan_ = pacer_.update(cycle_, {options_.growthPercent, heap_.limit, markers_, mayTrack});

  heap_.freeBlocks.rank(plan_.footprint, heap_.usedBytes() + plan_.budget > plan_.footprint);
  if (mayTrack && (plan_.track || isStressed))
    heap_.writtenPages.startTracking();
  else
    heap_.writtenPages.stopTracking();
  protect(heap_.freeBlocks.nursery(plan_.budget));

  nextPoll_ = claimed + plan_.budget;
  slowDownAt_ = claimed + plan_.slowDownAt;
  isQuick_ = plan_.isQuick;
  isExhausted_ = plan_.isExhausted;
  if (cycle_.full) isCramped_ = Pacer::isCramped(cycle_, heap_.limit);
  wantsHelpers_ = plan_.wantsHelpers || isStressed;
  isCollecting_ = false;
}

void Collector::protect(std::span<const std::uint32_t> spared) {
  const Time start = Clock::now();
  heap_.writtenPages.protect(spared);
  protectingTime_ += Clock::now() - start;
}

void Collector::account(Duration pauseTime, Duration cpuTime, bool ended) {
  cycle_.longestPause = std::max(cycle_.longestPause, pauseTime);
  cycle_.longestPauseCpu = std::max(cycle_.longestPauseCpu, cpuTime);
  statistics_.addPause(pauseTime);
  if (!ended) {
    cycle_.pauseTime += pauseTime;
    return;
  }
  ++statistics_.collections;
  if (cycle_.full) ++statistics_.fullCollections;
  statistics_.liveBytes = cycle_.liveBytes;
  statistics_.unusedBytes += cycle_.unusedBytes;
  if (options_.log) logCycle(statistics_.collections, cycle_, heap_.freeBlocks.residentBytes());
}

// What follows a full collection and needs no pause. No other can begin meanwhile, so no thread is stopped here.
void Collector::tidy() {
  heap_.space.prepareNextEpoch();
  isEpochPrepared_ = true;
  const auto releaseOrMend = [&] {
    const std::scoped_lock guard(heap_.lock);
    return heap_.freeBlocks.releaseSome(plan_.keptBytes) || heap_.writtenPages.mendSome();
  };
  while (releaseOrMend()) {
  }
}

Statistics Collector::statistics() {
  const Leadership leadership(lock_);
  return statistics_;
}

void Collector::beforeFork() {
  const std::uint64_t signalMask = platform::blockSignals(platform::Interrupts::allowed);
  lock_.lock();
  maskBeforeFork_ = signalMask;
  threads_.lock.lock();
  mappings_.lock.lock();
  lifetimes_.lock.lock();
  heap_.lock.lock();
  platform::Mutex::holdsAll = true;
}

void Collector::afterForkInParent() {
  platform::Mutex::holdsAll = false;
  heap_.lock.unlock();
  lifetimes_.lock.unlock();
  mappings_.lock.unlock();
  threads_.lock.unlock();
  const std::uint64_t signalMask = maskBeforeFork_;
  lock_.unlock();
  platform::restoreSignals(signalMask);
}

// The child has no helpers and loses their queues. It has no tracking either, so a collection that was under way finds
// the whole heap written, and nothing is missed.
void Collector::afterForkInChild() {
  new (&team_) MarkTeam(heap_, options_.verify, tidyFor, this);
  heap_.writtenPages.stopTracking();
  threads_.keepOnlyThisThread();
  mappings_.afterForkInChild();
  lifetimes_.callbacks.afterForkInChild();
  process_ = platform::processId();
  afterForkInParent();
}

} // namespace gleaner::collector
