#include "platform/threads.hpp"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

#include "base/saved_errno.hpp"
#include "platform/cpu.hpp"
#include "platform/modules.hpp"
#include "platform/sync.hpp"

namespace gleaner::platform {

// glibc exports these but no longer declares them. The lock is recursive.
void lockStreamList() asm("_IO_list_lock");
void unlockStreamList() asm("_IO_list_unlock");
void resetStreamListLock() asm("_IO_list_resetlock");

namespace {

// The static thread-local variables lie just below the thread pointer, and struct pthread just above.
constinit std::size_t storageSize = 0; // Both together.
constinit std::size_t recordSize = 0;
constinit decltype(&pthread_create) createThread = nullptr;

} // namespace

void inspectThreadLibrary(decltype(&pthread_create) create) {
  // glibc exports these two for sanitizers and debuggers.
  using GetStorageSize = void (*)(std::size_t* size, std::size_t* alignment);
  std::size_t alignment = 0;
  reinterpret_cast<GetStorageSize>(hiddenSymbol("_dl_get_tls_static_info"))(&storageSize, &alignment);
  recordSize = *static_cast<const std::uint32_t*>(hiddenSymbol("_thread_db_sizeof_pthread"));
  createThread = create;
}

std::size_t processorCount() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
}

Duration threadCpuTime(pid_t thread) {
  // What pthread_getcpuclockid gives, which needs a pthread_t that is still valid.
  return readClock(static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | 6));
}

Duration processCpuTime() { return readClock(CLOCK_PROCESS_CPUTIME_ID); }

pid_t processId() { return getpid(); }
pid_t threadId() { return gettid(); }

bool areCallsFiltered() { return prctl(PR_GET_SECCOMP) > 0; }

// A child of fork inherits the registration.
bool canFenceAllThreads() {
  enum class Answer : std::uint8_t { unknown, no, yes };
  static constinit std::atomic<Answer> answer = Answer::unknown;
  if (answer == Answer::unknown) {
    const SavedErrno saved;
    const bool works =
        !areCallsFiltered() && systemCall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0) == 0;
    answer = works ? Answer::yes : Answer::no;
  }
  return answer == Answer::yes;
}

// If a filter has been added since, waiting serves: a processor's stores drain within microseconds.
void fenceAllThreads() {
  if (areCallsFiltered() || systemCall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0) != 0) sleepFor(1ms);
}

bool startHelperThread(void* (*run)(void*), void* argument, std::size_t stackSize) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  // The program's thread-local variables come out of this size.
  pthread_attr_setstacksize(&attributes, stackSize + storageSize);
  sigset_t all;
  sigfillset(&all);
  pthread_t thread{};
  const bool started =
      pthread_attr_setsigmask_np(&attributes, &all) == 0 && createThread(&thread, &attributes, run, argument) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

Range threadLocalStorage(Address threadPointer) {
  return {threadPointer + recordSize - storageSize, threadPointer + recordSize};
}

Range mainStack() {
  // The kernel puts AT_RANDOM's bytes above the arrays of arguments and variables. It maps nothing else within
  // 128 MB below them, whatever the stack's limit (arch/x86/mm/mmap.c).
  const Address top = roundDown(getauxval(AT_RANDOM), wordSize);
  return {top - 128 * mib, top};
}

void handleForks(ForkHandlers handlers) {
  static constinit ForkHandlers ours{};
  ours = handlers;
  pthread_atfork(
      [] {
        lockStreamList();
        ours.prepare();
      },
      [] {
        ours.inParent();
        unlockStreamList();
      },
      [] {
        ours.inChild();
        resetStreamListLock();
      });
}

void Lifeline::tieToThisThread() {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  mutex_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_init(&mutex_, &attributes);
  pthread_mutex_lock(&mutex_);
}

// Reads the robust mutex's futex word, since trying to lock it would change its owner.
bool Lifeline::isCut() { return (std::atomic_ref(mutex_.__data.__lock).load() & FUTEX_OWNER_DIED) != 0; }

} // namespace gleaner::platform
