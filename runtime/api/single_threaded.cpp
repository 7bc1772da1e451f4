#include "api/single_threaded.hpp"

#include <gnu/libc-version.h>

#include <atomic>
#include <cstring>

#include "platform/modules.hpp"
#include "platform/threads.hpp"

// This hides glibc's, which from 2.36 on keeps its own copy for its locks and for setuid. It still sets this one at
// start-up, and clears it for the process's first new thread, though for no other.
[[gnu::visibility("default")]] constinit std::atomic<bool> isSingleThreaded asm("__libc_single_threaded") = false;

namespace gleaner::api {
namespace {

constinit std::atomic<bool> hasOtherThreads = false, wasRestored = false;

} // namespace

void noteOtherThreads() {
  if (hasOtherThreads.load(std::memory_order_relaxed)) return;
  hasOtherThreads = true;
  if (wasRestored) isSingleThreaded = false;
}

int createOwnThread(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) noexcept {
  // Only the program's one thread knows that it is not starting another meanwhile.
  const bool isAlone = isSingleThreaded && platform::threadId() == platform::processId();
  const int status = GLEANER_NEXT(pthread_create)(thread, attributes, run, argument);
  if (isAlone && !hasOtherThreads && strverscmp(gnu_get_libc_version(), "2.36") >= 0)
    isSingleThreaded = wasRestored = true;
  return status;
}

} // namespace gleaner::api
