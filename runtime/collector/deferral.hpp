// Keeps collections and the scopes of gc::defer_collection apart. Any number of threads may be in such a scope.
#pragma once

#include <atomic>

#include "base/relaxed.hpp"
#include "platform/sync.hpp"

namespace gleaner::collector {

class Deferral {
public:
  void enter() {
    // Scopes that overlap could otherwise hold collections off for ever. The wait is short, because the scope that is
    // open may be waiting for this thread.
    if (depth == 0 && isWanted_) waitUntil([&] { return !isWanted_; }, holdBackUntil_);
    waitUntil([&] { return change([](int scopes) { return scopes != closed; }, 1); }, never);
    ++depth;
  }

  // Returns whether a collection is waiting for this.
  bool leave() {
    --depth;
    if (--scopes_ != 0 || !isWanted_) return false;
    changed_.notify();
    return true;
  }

  // For one collecting thread at a time. Fails if a scope is open.
  bool tryClose() {
    isWanted_ = true;
    return change([](int scopes) { return scopes == 0; }, closed);
  }

  void reopen() {
    isWanted_ = false;
    scopes_ = 0;
    changed_.notify();
  }

  // After tryClose has failed. Returns whether another try is worthwhile.
  bool waitForScopes(Time deadline) {
    holdBackUntil_ = std::min(deadline, Clock::now() + 10ms);
    return depth == 0 && Clock::now() < deadline && waitUntil([&] { return scopes_ <= 0; }, deadline);
  }

  void afterForkInChild() { scopes_ = depth; }

  // The scopes that this thread is in.
  static constinit inline thread_local int depth = 0;

private:
  static constexpr int closed = -1;

  bool change(bool (*isAllowed)(int), int amount) {
    for (int scopes = scopes_; isAllowed(scopes);)
      if (scopes_.compare_exchange_weak(scopes, scopes + amount)) return true;
    return false;
  }

  template <class Condition> bool waitUntil(Condition isMet, Time deadline) {
    for (platform::Event::Ticket ticket = changed_.ticket(); !isMet(); ticket = changed_.ticket())
      if (!changed_.wait(ticket, 0us, deadline)) return false;
    return true;
  }

  std::atomic<int> scopes_ = 0;
  std::atomic<bool> isWanted_ = false;
  Relaxed<Time> holdBackUntil_;
  platform::Event changed_;
};

} // namespace gleaner::collector
