// The program's threads. Each is known from its start, or from its first call into the heap, to its last instruction.
#pragma once

#include <atomic>
#include <optional>

#include "gleaner/collection.hpp"
#include "heap/thread_cache.hpp"
#include "platform/arena.hpp"
#include "platform/sync.hpp"
#include "platform/threads.hpp"

namespace gleaner::roots {

struct Thread {
  Thread(heap::Lanes& lanes, heap::ThreadCache::List* spareLists) : cache(lanes, spareLists) {}

  Thread* next = nullptr;
  pid_t id = 0;
  platform::Lifeline lifeline;
  Address threadPointer = 0;
  Range stack;                  // No other mapping is in this, but the stack may reach below it,
  Address stackFloor = 0;       // as far as this, where that is known.
  Relaxed<bool> hasNestedStack; // Part of its stack has served as another stack.

  std::atomic<Address> stoppedAt = 0;         // Its stack pointer while it is stopped, or 0.
  Relaxed<Time> resumedAt;                    // When it last came out of a stop, or `never` until it has.
  bool isSignalled = false, hasEnded = false; // The collector's notes.

  heap::ThreadCache cache;
  gc::detail::deferred_scopes deferredScopes{};
};

// What each thread keeps for itself, where the inline path and the signal handler can reach it.
struct ThreadLocals {
  heap::Lanes lanes;
  Thread* thread;
  Relaxed<bool> isBusy, isAskedToStop; // See NoStopping.
  bool isInCallback;                   // See lifetimes::Callbacks.
  bool keepsNoLanes;                   // It is ending, and the leak finder must learn what it leaves unused.
  void* signalStack;                   // Otherwise only the kernel may point to it.
  bool isCollecting;                   // What the collector's own calls to the C library allocate starts no collection.
};

[[gnu::visibility("hidden")]] extern constinit thread_local ThreadLocals thisThread;

class Threads {
public:
  constexpr Threads() = default;

  // Adds the calling thread, whose stack was asked to have `stackSize` bytes. Fails if memory runs out.
  [[nodiscard]] bool addThisThread(std::optional<std::size_t> stackSize);

  // The rest needs the lock, which the collector holds for the whole of a pause.
  platform::Mutex lock;

  template <class Visit> void forEach(Visit visit) const {
    for (Thread* thread = first_; thread; thread = thread->next) visit(*thread);
  }
  std::size_t count() const { return count_; }

  void removeEnded();

  // In the child of a fork.
  void keepOnlyThisThread();

private:
  Thread* first_ = nullptr;
  Thread* spare_ = nullptr;
  std::size_t count_ = 0, countAfterRemoval_ = 0;
  platform::Arena arena_;
};

} // namespace gleaner::roots
