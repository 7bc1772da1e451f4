// While a thread runs on a stack that is one of its own local arrays, the frames below that array are still roots.
// RUN: %gxx %s -o %t && %each-mode %t && %each-mode %t signal
// RUN: %control
#include <ucontext.h>

#include <csignal>

#include "case.h"

OPAQUE static void holdWhileOn(const stack_t& stack, bool inHandler) {
  Item* items[itemCount];
  EACH(i) items[i] = makeItem(i);
  escape(items);
  if (inHandler) {
    struct sigaction action{};
    action.sa_handler = [](int) { churn(); };
    action.sa_flags = SA_ONSTACK;
    CHECK(sigaltstack(&stack, nullptr) == 0 && sigaction(SIGUSR1, &action, nullptr) == 0 && raise(SIGUSR1) == 0);
  } else {
    ucontext_t here, fibre;
    getcontext(&fibre);
    fibre.uc_stack = stack;
    fibre.uc_link = &here;
    makecontext(&fibre, churn, 0);
    swapcontext(&here, &fibre);
  }
  EACH(i) CHECK(intact(items[i], i));
}

int main(int argc, char**) {
  char bytes[128 * 1024];
  holdWhileOn({bytes, 0, sizeof bytes}, argc > 1);
}
