// The process's one heap and collector. All of it is ready before any constructor runs, and none is ever destroyed.
#pragma once

#include <atomic>

#include "collector/collector.hpp"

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

// Sets up the heap, and adds the calling thread to the roots. Fails if memory runs out.
[[nodiscard]] bool adoptThisThread(std::size_t stackSize = 64 * kib);

[[nodiscard]] inline bool knowThisThread() { return roots::thisThread.thread || adoptThisThread(); }

} // namespace gleaner::api
