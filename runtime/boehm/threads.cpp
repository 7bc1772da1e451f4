// Thread registration. The runtime knows every thread by itself, so this only keeps the answers that programs expect.
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <new>

#include "boehm/layer.hpp"

using namespace gleaner;

namespace {

constinit thread_local std::optional<bool> isRegistered;

struct Launch {
  void* (*run)(void*);
  void* argument;
};

// A freed block is still scanned while anything points to it.
void* runRegistered(void* block) {
  const Launch launch = std::exchange(*static_cast<Launch*>(block), {});
  gleaner_free(block);
  isRegistered = true;
  return launch.run(launch.argument);
}

} // namespace

int GC_thread_is_registered() { return isRegistered ? *isRegistered : gettid() == getpid(); }

int GC_register_my_thread(const GC_stack_base*) {
  if (GC_thread_is_registered()) return GC_DUPLICATE;
  gleaner_free(gleaner_alloc_manual(1, 1)); // The C library's own threads are known from their first allocation.
  isRegistered = true;
  return GC_SUCCESS;
}

int GC_unregister_my_thread() {
  isRegistered = false;
  return GC_SUCCESS;
}

int GC_get_stack_base(GC_stack_base* base) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return GC_UNIMPLEMENTED;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  base->mem_base = static_cast<char*>(lowest) + size;
  return GC_SUCCESS;
}

void* GC_call_with_stack_base(GC_stack_base_func function, void* context) {
  GC_stack_base base{__builtin_frame_address(0)};
  return function(&base, context);
}
void* GC_do_blocking(GC_fn_type function, void* context) { return function(context); }
void* GC_call_with_gc_active(GC_fn_type function, void* context) { return function(context); }

int GC_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) {
  void* block = gleaner_alloc_manual(alignof(Launch), sizeof(Launch));
  if (!block) return EAGAIN;
  const int status = pthread_create(thread, attributes, runRegistered, new (block) Launch{run, argument});
  if (status != 0) gleaner_free(block);
  return status;
}

int GC_pthread_join(pthread_t thread, void** result) { return pthread_join(thread, result); }
int GC_pthread_detach(pthread_t thread) { return pthread_detach(thread); }
int GC_pthread_cancel(pthread_t thread) { return pthread_cancel(thread); }
void GC_pthread_exit(void* result) { pthread_exit(result); }
int GC_pthread_sigmask(int how, const sigset_t* signals, sigset_t* old) { return pthread_sigmask(how, signals, old); }

// The loader searches the paths of whoever it returns to.
void* GC_dlopen(const char* path, int mode) { [[clang::musttail]] return dlopen(path, mode); }
