// Boehm's interface, as a library of its own over api/boehm_support.hpp. This is what its files share.
#pragma once

#include "api/boehm_support.hpp"
#include "gc/gc.h"

namespace gleaner::boehm {

// GC_init, unless it has been called.
extern constinit std::atomic<bool> hasStarted;
inline void start() {
  if (!hasStarted.load(std::memory_order_acquire)) [[unlikely]]
    GC_init();
}

// Goes to the program's hook. The format takes at most the one argument.
void warn(const char* format, GC_word argument);

// Runs the finalizers that are due, or tells the program of them. For the calls that allocate or collect.
void attendToFinalizers();

// The size that the program has asked the heap to have.
std::size_t leastHeap();

} // namespace gleaner::boehm
