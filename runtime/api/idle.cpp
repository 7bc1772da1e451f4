#include "api/idle.hpp"

#include "api/finalization.hpp"

namespace gleaner::api {
namespace {

// Less is not worth a thread.
constexpr std::size_t leastResident = 32 * mib;

constexpr Duration tick = 1s;
// While the program runs without allocating, collections take at most this part of one processor.
constexpr int dutyCycle = 100;

constinit std::atomic<pid_t> watchedProcess = 0;

// A trace function expects its thread to stop only where it allocates.
bool isWorthWatching() {
  return runtime.heap.freeBlocks.residentBytes() > leastResident && !runtime.collector.lifetimes().callbacks.isInUse();
}

// Nothing once the program's threads have all ended. This thread may have become one of them by starting another, so
// it must not wait for the lock while it cannot be stopped.
std::optional<Duration> programCpuTime() {
  for (;; platform::sleepFor(1ms)) {
    const platform::BlockedSignals unstoppable;
    const std::unique_lock guard(runtime.threads.lock, std::try_to_lock);
    if (!guard) continue;
    std::optional<Duration> total;
    runtime.threads.forEach([&](roots::Thread& thread) {
      if (&thread != roots::thisThread.thread && !thread.lifeline.isCut())
        total = total.value_or(0us) + platform::threadCpuTime(thread.id);
    });
    return total;
  }
}

// A program that has not run since the last collection has dropped nothing.
void* watch(void*) {
  std::size_t collections = 0;
  std::optional<Duration> cpuTime;
  Time restUntil;
  while (isWorthWatching()) {
    platform::sleepFor(tick);
    const std::optional<Duration> cpuNow = programCpuTime();
    if (!cpuNow) break;
    if (std::exchange(collections, runtime.collector.statistics().collections) != collections) {
      restUntil = {};
    } else if (const Time start = Clock::now(); cpuNow != cpuTime && start >= restUntil && isWorthWatching()) {
      const Duration cost = platform::threadCpuTime();
      if (!runtime.collector.collectInBackground()) continue;
      restUntil = start + (platform::threadCpuTime() - cost) * dutyCycle;
      collections = runtime.collector.statistics().collections;
      platform::sleepFor(10ms); // For the threads to go back to sleep.
      cpuTime = programCpuTime();
      if (hasFinalizersDue()) attendToFinalizers();
    }
  }
  watchedProcess = 0;
  return nullptr;
}

} // namespace

void watchForIdleness() {
  if (watchedProcess == runtime.collector.process() || !isWorthWatching() || runtime.options.markers == 1) return;
  if (!runtime.collector.mayCollect() || watchedProcess.exchange(platform::processId()) == platform::processId())
    return;
  roots::thisThread.isCollecting = true;
  platform::startHelperThread(watch, nullptr);
  roots::thisThread.isCollecting = false;
}

} // namespace gleaner::api
