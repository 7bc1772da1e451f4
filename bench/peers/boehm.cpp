// Puts a workload on Boehm's collector, as its users set it up: new is GC_malloc, delete does nothing, and marking is
// parallel.
#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <dlfcn.h>
#include <gc/gc.h>

#include <cstddef>
#include <new>

void* operator new(std::size_t size) { return GC_malloc(size); }
void operator delete(void*) noexcept {}
void operator delete(void*, std::size_t) noexcept {}

namespace {

thread_local bool isInCollector = false;

[[gnu::constructor(101)]] void startCollector() {
  isInCollector = true;
  GC_INIT();
  GC_start_mark_threads();
  isInCollector = false;
}

} // namespace

// The collector must be told of each thread, and std::thread does not know that.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*),
                              void* argument) noexcept {
  static const auto next = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  if (isInCollector) return next(thread, attributes, run, argument);
  isInCollector = true;
  const int status = GC_pthread_create(thread, attributes, run, argument);
  isInCollector = false;
  return status;
}
