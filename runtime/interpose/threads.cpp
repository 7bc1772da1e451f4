// Makes each new thread a root before it runs any of the program's code, and keeps its result until it is joined.
#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "api/allocate.hpp"
#include "api/single_threaded.hpp"
#include "platform/modules.hpp"

using namespace gleaner;

namespace {

// Collections, and the signal that stops a thread, run on the thread's own stack.
constexpr std::size_t stackAllowance = 64 * kib;

// In a manual block, so the argument is a root on its way to the new thread.
template <class Result> struct Launch {
  Result (*run)(void*);
  void* argument;
  std::size_t stackSize;
};

// The results of threads that have ended and may still be joined. Their nodes are manual blocks too.
class Results {
public:
  void keep(void* value) {
    if (!api::runtime.heap.space.contains(heap::withoutTag(addressOf(value)))) return;
    auto* node = static_cast<Node*>(api::allocateById(heap::Types::manual, sizeof(Node)));
    if (!node) fatal("out of memory for the result of a thread");
    const std::scoped_lock guard(lock);
    if (isDetached())
      std::free(node);
    else
      first_ = new (node) Node{first_, pthread_self(), value};
  }

  // Needs the lock. A joined thread's id may have a new owner already, so `value` must match too where it is known.
  void drop(pthread_t thread, std::optional<void*> value) {
    for (Node** link = &first_; *link; link = &(*link)->next)
      if (pthread_equal((*link)->thread, thread) && value.value_or((*link)->value) == (*link)->value) {
        std::free(std::exchange(*link, (*link)->next));
        return;
      }
  }

  platform::Mutex lock;

private:
  struct Node {
    Node* next;
    pthread_t thread;
    void* value;
  };

  static bool isDetached() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return false;
    int state = PTHREAD_CREATE_JOINABLE;
    pthread_attr_getdetachstate(&attributes, &state);
    pthread_attr_destroy(&attributes);
    return state == PTHREAD_CREATE_DETACHED;
  }

  Node* first_ = nullptr;
};

constinit Results results;

// A child of fork may have lost the lock's holder.
[[gnu::constructor]] void resetResultsInChildren() {
  pthread_atfork(nullptr, nullptr, [] { new (&results.lock) platform::Mutex; });
}

template <class Result> Result runThread(void* block) {
  auto* launch = static_cast<Launch<Result>*>(block);
  if (!api::adoptThisThread(launch->stackSize)) fatal("out of memory for a new thread");
  const auto run = launch->run;
  void* argument = std::exchange(launch->argument, nullptr);
  std::free(launch);
  platform::wipeDeadStack(); // A thread starts with its maker's vector registers, and often with a used stack.
  const Result result = run(argument);
  if constexpr (std::is_pointer_v<Result>) results.keep(result);
  return result;
}

// `create` takes the thread's function and argument, and returns 0 on success.
template <class Result, class Create> int launchThread(Launch<Result> launch, int noMemory, Create create) {
  api::start();
  api::noteOtherThreads();
  void* block = api::allocateById(heap::Types::manual, sizeof launch);
  if (!block) return noMemory;
  const int status = create(runThread<Result>, new (block) Launch(launch));
  if (status != 0) std::free(block);
  return status;
}

std::size_t stackSizeOf(const pthread_attr_t* attributes) {
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  std::size_t size = 0;
  pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
  pthread_attr_destroy(&defaults);
  return size;
}

bool hasOwnStack(const pthread_attr_t& attributes) {
  void* bottom = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  return addressOf(bottom) + size != 0; // glibc computes the bottom from a top that is null unless it was set.
}

template <class Join> int joinThread(pthread_t thread, void** result, Join join) {
  void* value = nullptr;
  const int status = join(&value);
  if (status != 0) return status;
  if (result) *result = value;
  const std::scoped_lock guard(results.lock);
  results.drop(thread, value);
  return 0;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
#pragma GCC visibility push(default)
extern "C" {

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) noexcept {
  std::size_t stackSize = stackSizeOf(attributes);
  pthread_attr_t enlarged; // A shallow copy, which is never destroyed.
  if (attributes && stackSize < 4 * stackAllowance && !hasOwnStack(*attributes)) {
    enlarged = *attributes;
    stackSize += stackAllowance;
    pthread_attr_setstacksize(&enlarged, stackSize);
    attributes = &enlarged;
  }
  return launchThread<void*>({run, argument, stackSize}, EAGAIN, [&](auto start, void* launch) {
    return GLEANER_NEXT(pthread_create)(thread, attributes, start, launch);
  });
}

int thrd_create(thrd_t* thread, thrd_start_t run, void* argument) {
  return launchThread<int>({run, argument, stackSizeOf(nullptr)}, thrd_nomem,
                           [&](auto start, void* launch) { return GLEANER_NEXT(thrd_create)(thread, start, launch); });
}

void pthread_exit(void* result) {
  results.keep(result);
  GLEANER_NEXT(pthread_exit)(result);
  std::unreachable();
}

int pthread_detach(pthread_t thread) noexcept {
  const auto detach = GLEANER_NEXT(pthread_detach);
  const std::scoped_lock guard(results.lock);
  results.drop(thread, std::nullopt);
  return detach(thread);
}

int pthread_join(pthread_t thread, void** result) {
  return joinThread(thread, result, [&](void** value) { return GLEANER_NEXT(pthread_join)(thread, value); });
}

int pthread_tryjoin_np(pthread_t thread, void** result) noexcept {
  return joinThread(thread, result, [&](void** value) { return GLEANER_NEXT(pthread_tryjoin_np)(thread, value); });
}

int pthread_timedjoin_np(pthread_t thread, void** result, const timespec* deadline) {
  return joinThread(thread, result,
                    [&](void** value) { return GLEANER_NEXT(pthread_timedjoin_np)(thread, value, deadline); });
}

int pthread_clockjoin_np(pthread_t thread, void** result, clockid_t clock, const timespec* deadline) {
  return joinThread(thread, result,
                    [&](void** value) { return GLEANER_NEXT(pthread_clockjoin_np)(thread, value, clock, deadline); });
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
