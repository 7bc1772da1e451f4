// Runs the finalizers that collections queue: on a thread of their own, or on the program's if it has asked for that.
#pragma once

#include "api/runtime.hpp"

namespace gleaner::api {

// At start-up, on the main thread.
void prepareFinalization();

// Has the thread run what is queued. Waits only while it is more than a collection behind and still making progress.
void attendToFinalizers();

// Waits while it makes progress with what is queued.
void waitBrieflyForFinalizers();

// Returns once all that is queued has run, unless a finalizer is calling.
void finishFinalizers();

// From now on the thread runs none. The program is exiting, and may destroy whatever a finalizer would use.
void stopFinalizerThread();

inline bool hasFinalizersDue() {
  const lifetimes::Finalizers& finalizers = runtime.collector.lifetimes().finalizers;
  return finalizers.finished() != finalizers.queued();
}

} // namespace gleaner::api
