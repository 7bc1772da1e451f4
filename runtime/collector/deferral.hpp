// Keeps collections and the scopes of gc::defer_collection apart. Any number of threads may be in such a scope.
//
// A thread counts its scope and then looks for a collection, and a collection announces itself and then looks for
// scopes. That needs a fence on both sides. While a thread's record is quick it skips its own, so the collection makes
// every record slow, and has the kernel fence all threads.
#pragma once

#include <atomic>

#include "gleaner/collection.hpp"
#include "roots/threads.hpp"

namespace gleaner::collector {

class Deferral {
public:
  using Scopes = gc::detail::deferred_scopes;

  explicit constexpr Deferral(roots::Threads& threads) : threads_(threads) {}

  // These two follow a change of the depth, if the record is not quick.
  void finishEntering(Scopes& own);
  bool finishLeaving(Scopes& own); // Returns whether a collection is waiting for this.

  // For one collecting thread at a time. Fails if a scope is open.
  bool tryClose();
  void reopen();

  // After tryClose has failed. Returns whether another try is worthwhile.
  bool waitForScopes(Time deadline);

private:
  bool isAnyOpen();
  template <class Condition> bool waitUntil(Condition isMet, Time deadline);

  roots::Threads& threads_;
  std::atomic<bool> isWanted_ = false, isClosed_ = false;
  Relaxed<Time> holdBackUntil_;
  platform::Event changed_;
};

} // namespace gleaner::collector
