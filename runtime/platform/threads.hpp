// Threads, as the system and the C library see them.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "base/address.hpp"
#include "base/time.hpp"

namespace gleaner::platform {

// Call at start-up, before the rest. It uses dlsym, which must not be called from inside malloc.
// Helper threads are then started with `create`.
void inspectThreadLibrary(decltype(&pthread_create) create = pthread_create);

// The processors that this process may run on.
std::size_t processorCount();

Duration threadCpuTime(pid_t thread = 0); // 0 is this thread.
Duration processCpuTime();
pid_t processId();
pid_t threadId();

// Has the effect of a full fence in each of the process's threads, wherever it is. Only for after the first gave true.
bool canFenceAllThreads();
void fenceAllThreads();

// Whether a seccomp filter is in force. It may answer an unusual call by killing the process, and there is no safe way
// to ask.
bool areCallsFiltered();

// Starts a detached thread that takes none of the program's signals and is not a root. Allocates.
inline constexpr std::size_t helperStackSize = 256 * kib;
bool startHelperThread(void* (*run)(void*), void* argument, std::size_t stackSize = helperStackSize);

// A thread's static thread-local variables and the C library's record of it, which holds its pthread keys.
Range threadLocalStorage(Address threadPointer);

// The addresses that the main thread's stack may grow into, with the environment at the top.
Range mainStack();

// Runs these around each fork. glibc's fork goes on to lock its list of streams, whose holder may be waiting for a
// thread that allocates, so that lock is taken before `prepare`.
struct ForkHandlers {
  void (*prepare)();
  void (*inParent)();
  void (*inChild)();
};
void handleForks(ForkHandlers handlers);

// Tells other threads when its owner has ended. The kernel cuts it after the thread's very last instruction, whereas
// any destructor that the runtime could register would be followed by others that still allocate.
class Lifeline {
public:
  void tieToThisThread();
  bool isCut();

private:
  pthread_mutex_t mutex_;
};

} // namespace gleaner::platform
