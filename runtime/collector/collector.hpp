// Runs collections. collector.cpp tells the whole cycle.
#pragma once

#include "base/options.hpp"
#include "collector/auditor.hpp"
#include "collector/cycle.hpp"
#include "collector/deferral.hpp"
#include "collector/mark_team.hpp"
#include "collector/observer.hpp"
#include "collector/verifier.hpp"
#include "lifetimes/lifetimes.hpp"

namespace gleaner::collector {

class Collector {
public:
  constexpr Collector(heap::Heap& heap, roots::Threads& threads, const Options& options)
      : heap_(heap), threads_(threads), options_(options), team_(heap, options.verify, tidyFor, this) {}

  roots::Mappings& mappings() { return mappings_; }
  lifetimes::Lifetimes& lifetimes() { return lifetimes_; }

  // Until this is called, nothing is collected.
  void start();

  // False inside the collector, during a fork, and in a child of vfork. Threads may be started only if it is true.
  bool mayCollect() const;
  pid_t process() const { return process_; }

  // Call before claiming about `bytes` from the heap. May begin, help or end a collection.
  void beforeClaim(std::size_t bytes) {
    if (heap_.claimedBytes() + bytes > nextPoll_) [[unlikely]]
      poll(bytes);
  }
  bool wouldPause(std::size_t bytes) const { return heap_.claimedBytes() + bytes > nextPoll_ && team_.isIdle(); }
  // Call before that, for a large object. A program that frees such buffers as it goes gets them back sooner.
  void beforeLargeClaim(std::size_t bytes) {
    if (isQuick_ && !isCollecting_ && heap_.isCrowdedByRetired(bytes)) nextPoll_ = heap_.claimedBytes();
  }
  void afterClaim() { team_.faultChunksIn(); }

  // A full collection from start to end, after which all spare memory goes back to the system. If collections are
  // deferred for long, or by this thread, it happens when that ends.
  // For a full heap, it only ends the collection under way if there is one, and keeps the memory.
  enum class Cause : bool { request, fullHeap };
  void collect(Cause cause = Cause::request);

  // A full collection that calls `look` at its end, with the world still stopped. Returns false if collections are
  // deferred.
  bool inspect(FunctionRef<void(ForEachRoot)> look);

  // These two are for before the first collection.
  void setMarkers(std::size_t count) { markers_ = count; }
  void setObserver(Observer& observer) { observer_ = &observer; }

  // A full collection in short pauses, for a thread that is not the program's. Returns false if collections are
  // deferred.
  bool collectInBackground();

  // True, once, when collections keep finding the heap nearly full of live objects.
  bool takeExhaustion() { return isExhausted_.load(std::memory_order_relaxed) && isExhausted_.exchange(false); }
  bool isCramped() const { return isCramped_; } // Whether the last full collection did.

  void deferCollections(Deferral::Scopes& own) { deferral_.finishEntering(own); }
  void allowCollections(Deferral::Scopes& own);

  // Runs `body` while no marker is at work and no pause can begin.
  void whileIdle(FunctionRef<void()> body);

  // For GLEANER_STRESS: ends the collection under way and begins another, of each kind in turn.
  void collectForStress();

  // For tests that act between the phases of a collection. Each call does one of these, in turn: a pause that only
  // queues work, which begins a collection or may end it; and all the marking that is queued. With one marker, nothing
  // happens in between. Returns whether the collection is still under way.
  enum class Kind : bool { young, full };
  bool step(Kind kind);

  Statistics statistics();

  void beforeFork();
  void afterForkInParent();
  void afterForkInChild();

private:
  // How long a pause may mark before it leaves the rest to the helpers.
  using Allowance = std::optional<Duration>;

  bool exclusively(FunctionRef<void()> body, Duration patience = 0us);
  void collectFully(Cause cause);
  void poll(std::size_t bytes);
  void slowDown(std::size_t bytes);
  void advance();
  void begin(bool full);
  void finish();
  void catchUp();
  void pause(Allowance allowance);
  bool markInPause(const roots::StoppedWorld& world, Time deadline);
  void forEachRoot(const roots::StoppedWorld& world, roots::VisitRoot visit);
  void finishMarking(const roots::StoppedWorld& world);
  void sweepAndPlan(Time pauseStart);
  void protect(std::span<const std::uint32_t> spared);
  void account(Duration pauseTime, Duration cpuTime, bool ended);
  void tidy();
  static void tidyFor(void* collector) { static_cast<Collector*>(collector)->tidy(); }

  heap::Heap& heap_;
  roots::Threads& threads_;
  const Options& options_;
  MarkTeam team_;
  roots::Mappings mappings_{heap_};
  lifetimes::Lifetimes lifetimes_{heap_};
  Auditor auditor_{heap_, lifetimes_.marker};
  Verifier verifier_{heap_};
  Deferral deferral_{threads_};
  Observer* observer_ = nullptr;
  std::size_t markers_ = 1;
  Relaxed<pid_t> process_; // 0 before start(). A child of vfork shares this memory but not the threads.

  // In terms of Heap::claimedBytes().
  Relaxed<std::size_t> nextPoll_ = Pacer::firstPlan.budget, slowDownAt_;
  Relaxed<std::size_t> deferredAt_;
  Relaxed<std::size_t> busyThreads_ = 1;
  Relaxed<bool> isCollecting_, isQuick_, wantsHelpers_, owesFull_, isCramped_;
  std::atomic<bool> isExhausted_ = false;

  platform::Mutex lock_; // Guards the rest, and makes its holder the team's leader.
  Pacer pacer_;
  Plan plan_ = Pacer::firstPlan;
  Cycle cycle_;
  Statistics statistics_;
  std::optional<FunctionRef<void(ForEachRoot)>> look_; // During inspect().
  std::size_t claimedAtLastEnd_ = 0, claimedAtBegin_ = 0, claimedAtLastPause_ = 0;
  Duration protectingTime_{}; // Since the last plan.
  Duration processTimeAtFull_{};
  Address stackPointer_ = 0; // Of the leader, on its own stack.
  Address stackTop_ = 0;     // Of the stack that it moves to.
  std::uint64_t maskBeforeFork_ = 0;
  bool isEpochPrepared_ = true; // Belongs to whoever tidies, while the team is not idle.
};

} // namespace gleaner::collector
