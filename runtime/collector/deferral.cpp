#include "collector/deferral.hpp"

#include <mutex>

namespace gleaner::collector {

template <class Condition> bool Deferral::waitUntil(Condition isMet, Time deadline) {
  for (platform::Event::Ticket ticket = changed_.ticket(); !isMet(); ticket = changed_.ticket())
    if (!changed_.wait(ticket, 0us, deadline)) return false;
  return true;
}

void Deferral::finishEntering(Scopes& own) {
  const std::atomic_ref depth(own.depth);
  if (depth > 1) return;
  const auto stepBack = [&](const std::atomic<bool>& reason, Time deadline) {
    depth = 0;
    changed_.notify();
    waitUntil([&] { return !reason; }, deadline);
  };
  // Scopes that overlap could otherwise hold collections off for ever. The wait is short, because the scope that is
  // open may be waiting for this thread.
  if (isWanted_) stepBack(isWanted_, holdBackUntil_);
  for (depth = 1; isClosed_; depth = 1) stepBack(isClosed_, never);

  if (isWanted_ || !platform::canFenceAllThreads()) return;
  std::atomic_ref(own.is_quick) = true;
  if (isWanted_) std::atomic_ref(own.is_quick) = false;
}

bool Deferral::finishLeaving(Scopes& own) {
  // Adding 0 is this side's fence.
  if (std::atomic_ref(own.depth).fetch_add(0) != 0 || !isWanted_) return false;
  changed_.notify();
  return !isAnyOpen();
}

bool Deferral::isAnyOpen() {
  const std::scoped_lock guard(threads_.lock);
  bool isOpen = false;
  threads_.forEach([&](roots::Thread& thread) {
    isOpen = isOpen || (std::atomic_ref(thread.deferredScopes.depth) != 0 && !thread.lifeline.isCut());
  });
  return isOpen;
}

bool Deferral::tryClose() {
  isWanted_ = true;
  isClosed_ = true;
  {
    const std::scoped_lock guard(threads_.lock);
    bool wasAnyQuick = false;
    threads_.forEach([&](roots::Thread& thread) {
      const std::atomic_ref isQuick(thread.deferredScopes.is_quick);
      if (isQuick && isQuick.exchange(false) && &thread != roots::thisThread.thread) wasAnyQuick = true;
    });
    if (wasAnyQuick) platform::fenceAllThreads();
  }
  if (!isAnyOpen()) return true;
  isClosed_ = false;
  changed_.notify();
  return false;
}

void Deferral::reopen() {
  isWanted_ = false;
  isClosed_ = false;
  changed_.notify();
}

bool Deferral::waitForScopes(Time deadline) {
  holdBackUntil_ = std::min(deadline, Clock::now() + 10ms);
  const roots::Thread* self = roots::thisThread.thread;
  return (!self || self->deferredScopes.depth == 0) && Clock::now() < deadline &&
         waitUntil([&] { return !isAnyOpen(); }, deadline);
}

} // namespace gleaner::collector
