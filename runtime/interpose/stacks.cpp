// A fibre's or a signal handler's stack may be a local array. The thread's own frames then lie below its stack pointer
// as well as above.
#include <ucontext.h>

#include <csignal>

#include "api/runtime.hpp"
#include "platform/modules.hpp"

using namespace gleaner;

namespace {

void noteStack(const stack_t& stack) {
  roots::Thread* thread = roots::thisThread.thread;
  if (thread && thread->stack.contains(addressOf(stack.ss_sp))) thread->hasNestedStack = true;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
#pragma GCC visibility push(default)
extern "C" {

int swapcontext(ucontext_t* saved, const ucontext_t* next) noexcept {
  noteStack(next->uc_stack);
  return GLEANER_NEXT(swapcontext)(saved, next);
}

int setcontext(const ucontext_t* next) noexcept {
  noteStack(next->uc_stack);
  return GLEANER_NEXT(setcontext)(next);
}

int sigaltstack(const stack_t* next, stack_t* previous) noexcept {
  const int status = GLEANER_NEXT(sigaltstack)(next, previous);
  if (status != 0 || !next) return status;
  noteStack(*next);
  roots::thisThread.signalStack = next->ss_flags & SS_DISABLE ? nullptr : next->ss_sp;
  return status;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
