#include "api/finalization.hpp"

#include <pthread.h>

#include <new>

#include "api/allocate.hpp"
#include "api/single_threaded.hpp"
#include "api/sites.hpp"
#include "platform/modules.hpp"

namespace gleaner::api {
namespace {

using lifetimes::Finalizer;

constexpr std::size_t threadStackSize = 8 * mib;

struct Runner {
  platform::Mutex turn; // Held while running finalizers, so that they stay in order.
  platform::Event queued, drained;
  std::atomic<bool> hasThread = false;
};

constinit Runner runner;
constinit std::atomic<bool> isThreadAllowed = true;

constinit thread_local bool hasTurn = false;
// The destructor that a finalizer is calling, which is recorded as having run and yet must.
constinit thread_local Finalizer starting{};

lifetimes::Finalizers& finalizers() { return runtime.collector.lifetimes().finalizers; }

void stopTracing(Range object) {
  if (runtime.collector.lifetimes().callbacks.isInUse())
    withLifetimes([&](lifetimes::Lifetimes& all) { all.callbacks.stopTracing(object); });
}

[[gnu::noinline]] bool runNext() noexcept {
  std::optional<Finalizer> next;
  {
    const roots::NoStopping scope;
    next = finalizers().take();
  }
  if (!next) return false;
  if (next->callback) {
    next->callback(pointerTo(next->object), pointerTo(next->context));
  } else {
    // Guarded by the turn.
    static constinit std::pair<abi::Key, void*> last{};
    if (last.first != next->destructor())
      last = {next->destructor(),
              withLifetimes([&](auto& all) { return all.callbacks.functionFor(next->destructor()); })};
    stopTracing(next->destroyed());
    starting = *next;
    reinterpret_cast<void (*)(void*)>(last.second)(pointerTo(next->object));
    starting = {};
  }
  platform::keepVisible(next->object);
  return true;
}

void runQueued(bool isOwnThread) {
  if (hasTurn || !hasFinalizersDue()) return;
  const std::scoped_lock guard(runner.turn);
  hasTurn = true;
  while ((!isOwnThread || isThreadAllowed) && runNext()) {
  }
  stopTracing({}); // Drops the last one's roots.
  hasTurn = false;
  platform::wipeDeadStack(); // Before anyone who waits for this collects again.
  finalizers().noteFinished();
  runner.drained.notify();
}

// It ends when idle, so that it never keeps a process alive.
void* runThread(void*) {
  if (!adoptThisThread(threadStackSize)) fatal("out of memory for the thread that runs finalizers");
  do {
    for (bool isNeeded = true; isNeeded;) {
      const platform::Event::Ticket ticket = runner.queued.ticket();
      runQueued(true);
      isNeeded = runner.queued.wait(ticket, 0us, Clock::now() + 1s);
    }
    runner.hasThread = false;
  } while (isThreadAllowed && hasFinalizersDue() && !runner.hasThread.exchange(true));
  return nullptr;
}

// Returns whether the thread will run what is queued.
bool wakeThread() {
  if (!isThreadAllowed || hasTurn || !runtime.collector.mayCollect()) return false;
  if (!runner.hasThread.exchange(true)) {
    roots::thisThread.isCollecting = true;
    runner.hasThread = platform::startHelperThread(runThread, nullptr, threadStackSize);
    roots::thisThread.isCollecting = false;
  }
  runner.queued.notify();
  return runner.hasThread;
}

// The caller may hold a lock that a finalizer needs, so it gives up when none finishes for a while.
void waitWhileAdvancing(std::size_t target) {
  constexpr Duration patience = 20ms;
  Time giveUpAt = Clock::now() + patience;
  for (std::size_t seen = finalizers().finished(); seen < target && Clock::now() < giveUpAt;) {
    runner.drained.wait(runner.drained.ticket(), 0us, Clock::now() + 200us);
    if (std::exchange(seen, finalizers().finished()) != seen) giveUpAt = Clock::now() + patience;
  }
}

struct StopAtExit {
  StopAtExit() = default;
  StopAtExit(const StopAtExit&) = delete;
  StopAtExit& operator=(const StopAtExit&) = delete;
  ~StopAtExit() { stopFinalizerThread(); }
};

} // namespace

void prepareFinalization() {
  // When main returns, its thread-local objects are destroyed before any static one.
  static thread_local const StopAtExit stopAtExit;
  pthread_atfork(nullptr, nullptr, [] {
    if (!hasTurn) new (&runner) Runner;
  });
}

void attendToFinalizers() {
  static constinit thread_local std::size_t lastWaitedFor = 0;
  const std::size_t overdue = finalizers().queuedBeforeLastCollection();
  if (wakeThread() && std::exchange(lastWaitedFor, overdue) != overdue) waitWhileAdvancing(overdue);
}

void waitBrieflyForFinalizers() {
  if (hasFinalizersDue() && wakeThread()) waitWhileAdvancing(finalizers().queued());
}

void finishFinalizers() {
  for (const std::size_t target = finalizers().queued(); finalizers().finished() < target && !hasTurn;) {
    const platform::Event::Ticket ticket = runner.drained.ticket();
    if (wakeThread())
      runner.drained.wait(ticket, 0us, Clock::now() + 10ms);
    else
      runQueued(false);
  }
}

void stopFinalizerThread() {
  if (!runtime.collector.mayCollect() || !isThreadAllowed.exchange(false) || hasTurn) return;
  const Time giveUpAt = Clock::now() + 1s;
  while (!std::unique_lock(runner.turn, std::try_to_lock) && Clock::now() < giveUpAt) platform::sleepFor(100us);
}

} // namespace gleaner::api

using namespace gleaner;
using api::runtime;

#pragma GCC visibility push(default)

void abi::defineFunction(Key key, void* function) {
  attach();
  api::noteOtherThreads();
  platform::keepLoaded(function);
  api::withLifetimes([&](lifetimes::Lifetimes& lifetimes) { lifetimes.callbacks.define(key, function); });
}

void abi::armFinalizers(Site* site, void* first, std::size_t count) {
  const auto cell = runtime.heap.space.cellAt(addressOf(first));
  if (!cell || runtime.heap.space.stateOf(*cell) != heap::CellState::collected) return;
  const heap::Type* type = api::typeFor(*site);
  if (!type) fatal("out of memory for the record of a finalizer");
  api::withLifetimes([&](lifetimes::Lifetimes& lifetimes) {
    lifetimes.callbacks.resumeTracing({addressOf(first), addressOf(first) + count * type->elementSize});
    for (Address element = addressOf(first); count-- > 0; element += type->elementSize)
      for (const Slot& slot : type->traced)
        lifetimes.finalizers.add(api::Finalizer::ofDestructor(element + slot.offset, slot.key, slot.size));
  });
}

bool abi::beginDestruction(void* object, Key destructor) {
  if (!runtime.heap.space.contains(addressOf(object))) return true;
  if (api::starting.object == addressOf(object) && api::starting.destructor() == destructor) {
    api::starting = {};
    return true;
  }
  return api::withLifetimes(
      [&](lifetimes::Lifetimes& lifetimes) { return lifetimes.finalizers.cancel(addressOf(object), destructor); });
}

int gleaner_on_collect(void* object, gleaner_finalizer finalizer, void* context) {
  api::start();
  if (!finalizer || !runtime.heap.space.cellAt(addressOf(object))) return EINVAL;
  api::noteOtherThreads();
  // Its library stays loaded from the first time on.
  static constinit std::atomic<gleaner_finalizer> lastKept = nullptr;
  if (lastKept != finalizer) platform::keepLoaded(reinterpret_cast<void*>(finalizer));
  lastKept.store(finalizer, std::memory_order_relaxed);
  api::withLifetimes(
      [&](auto& lifetimes) { lifetimes.finalizers.add({addressOf(object), finalizer, addressOf(context)}); });
  return 0;
}

void gleaner_run_finalizers() {
  api::start();
  api::isThreadAllowed = false;
  if (api::knowThisThread()) api::runQueued(false);
}

void gleaner_add_external_bytes(std::size_t bytes) {
  api::start();
  if (!api::knowThisThread()) return;
  api::withHeap([&](heap::Heap& heap) { heap.addExternal(std::min(bytes, heap.space.size())); });
  api::beforeClaim(0);
}

#pragma GCC visibility pop
