// The checks behind GLEANER_VERIFY and GLEANER_STRESS. Both run in a collection's last pause.
#pragma once

#include "collector/observer.hpp"

namespace gleaner::collector {

// Traces the whole heap again in the simplest way, and aborts if it reaches an object that the collection has not
// marked. It shares none of the marker's shortcuts: no generations, no masks, no other threads.
void verifyMarks(const heap::Heap& heap, ForEachRoot forEachRoot);

// Fills the cells that the coming sweep will reclaim, so that a program that still uses one fails at once.
void poisonUnmarked(const heap::Heap& heap, bool full);

// The verifier's notes hold until the marks that they excuse are dropped.
void forgetStrays(const heap::Heap& heap);

} // namespace gleaner::collector
