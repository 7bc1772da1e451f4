// The process's one heap and collector. All of it is ready before any constructor runs, and none is ever destroyed.
#pragma once

#include <mutex>

#include "collector/collector.hpp"
#include "platform/interrupt.hpp"

namespace gleaner::api {

struct Runtime {
  heap::Heap heap;
  roots::Threads threads;
  Options options;
  collector::Collector collector{heap, threads, options};

  // Set once code compiled with the plugin is loaded: what this code allocates with new is collected from then on.
  Relaxed<Address> libraryCodeBegin, libraryCodeEnd;

  // The program has an operator new of its own. Every new-expression then goes to it, and gives manual memory.
  Relaxed<bool> isNewReplaced;
  // Forwarding is always right, so this starts as true.
  Relaxed<bool> isDeleteReplaced = true;
};

[[gnu::visibility("hidden")]] extern constinit Runtime runtime;

// Reads the options and lets collections begin. Happens at load time, or sooner if anything needs it.
void start();

// After the program has changed a limit on its addresses.
void fitAddressLimit();

// Sets up the heap, and adds the calling thread to the roots. Fails if memory runs out.
[[nodiscard]] bool adoptThisThread(std::optional<std::size_t> stackSize = {});

[[nodiscard]] inline bool knowThisThread() { return roots::thisThread.thread || adoptThisThread(); }

[[noreturn]] void refuseCallback();

// Each of these locks is also taken in a pause, so its holder must not be stopped.
template <class Part, class Body> [[gnu::always_inline]] inline auto withLockOf(Part& part, Body body) {
  if (!knowThisThread()) fatal("out of memory for the record of a thread");
  const roots::NoStopping scope;
  const std::scoped_lock guard(part.lock);
  return body(part);
}
template <class Body> auto withHeap(Body body) { return withLockOf(runtime.heap, body); }
template <class Body> auto withLifetimes(Body body) { return withLockOf(runtime.collector.lifetimes(), body); }

} // namespace gleaner::api
