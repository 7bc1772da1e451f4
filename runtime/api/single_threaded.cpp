#include "api/single_threaded.hpp"

#include <atomic>

#include "platform/modules.hpp"
#include "platform/threads.hpp"

// This hides glibc's, which then keeps its own copy for its locks and for setuid. It still sets this one at start-up,
// and clears it for the process's first new thread, though perhaps for no other.
[[gnu::visibility("default")]] constinit std::atomic<bool> isSingleThreaded asm("__libc_single_threaded") = false;

namespace gleaner::api {

void noteOtherThreads() {
  if (isSingleThreaded.load(std::memory_order_relaxed)) isSingleThreaded = false;
}

int createOwnThread(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) noexcept {
  // Only the program's one thread knows that it is not starting another meanwhile.
  const bool isAlone = isSingleThreaded && platform::threadId() == platform::processId();
  const int status = GLEANER_NEXT(pthread_create)(thread, attributes, run, argument);
  if (isAlone) isSingleThreaded = true;
  return status;
}

} // namespace gleaner::api
