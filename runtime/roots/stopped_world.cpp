#include "roots/stopped_world.hpp"

#include "platform/interrupt.hpp"

namespace gleaner::roots {
namespace {

constinit platform::Event threadStopped, worldResumed;
constinit std::atomic<std::size_t> runningCount = 0; // Threads that were asked to stop and have not yet.

// Spinning through a short pause is quicker than being woken, unless it takes a processor that another thread needs.
constinit Relaxed<Duration> spinTime;

// The kernel has put the registers on the stack above this frame, clear of the interrupted code's red zone.
void onInterrupt() {
  if (thisThread.isBusy) {
    thisThread.isAskedToStop = true;
    return;
  }
  const platform::Event::Ticket ticket = worldResumed.ticket();
  Thread& self = *thisThread.thread;
  self.resumedAt = never;
  self.stoppedAt = addressOf(__builtin_frame_address(0));
  if (--runningCount == 0) threadStopped.notify();
  worldResumed.wait(ticket, spinTime);
  self.resumedAt = Clock::now();
}

// A signal that is pending when the handler returns stops the thread again before its next instruction. So pauses that
// follow each other closely could keep it from ever running.
void letRun(const Thread& thread) {
  constexpr Duration leastTurn = 20us;
  while (thread.resumedAt.get() > Clock::now() - leastTurn) platform::sleepFor(leastTurn);
}

} // namespace

// Through the signal, so that the program's own handlers are blocked during the stop.
void NoStopping::stopNow() {
  thisThread.isAskedToStop = false;
  while (platform::interrupt(thisThread.thread->id) == platform::Delivery::tryAgain) {
  }
}

StoppedWorld::StoppedWorld(Threads& threads, Address stackPointer) : threads_(threads) {
  threads_.lock.lock();
  threads_.removeEnded();
  threads_.forEach(letRun);
  if (thisThread.thread) thisThread.thread->stoppedAt = stackPointer;
  runningCount = threads_.count() - (thisThread.thread ? 1 : 0);
  if (runningCount > 0) stopOthers();
}

void StoppedWorld::stopOthers() {
  // Nothing announces that a thread ended before the signal reached it.
  constexpr Duration checkForEndsEvery = 200us;
  platform::installInterruptHandler(onInterrupt);
  spinTime = threads_.count() <= platform::processorCount() ? 50us : 0us;

  for (bool allStopped = false; !allStopped;) {
    const platform::Event::Ticket ticket = threadStopped.ticket();
    threads_.forEach([](Thread& thread) {
      if (thread.stoppedAt || thread.hasEnded) return;
      thread.hasEnded = thread.lifeline.isCut();
      if (!thread.hasEnded && !thread.isSignalled) {
        const platform::Delivery delivery = platform::interrupt(thread.id);
        thread.isSignalled = delivery == platform::Delivery::sent;
        thread.hasEnded = delivery == platform::Delivery::threadEnded;
      }
      if (thread.hasEnded) --runningCount;
    });
    if (runningCount > 0) threadStopped.wait(ticket, spinTime, Clock::now() + checkForEndsEvery);
    allStopped = runningCount == 0;
  }
  threads_.removeEnded();
}

StoppedWorld::~StoppedWorld() {
  threads_.forEach([](Thread& thread) {
    thread.stoppedAt = 0;
    thread.isSignalled = false;
  });
  worldResumed.notify();
  threads_.lock.unlock();
}

} // namespace gleaner::roots
