// Collections run on a fibre stack with a guard page, then while that fibre is parked.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <sys/mman.h>
#include <ucontext.h>

#include "case.h"

static ucontext_t scheduler, fibre;

static void onFibre() {
  Item* items[itemCount];
  EACH(i) items[i] = makeItem(i);
  escape(items);
  churn();
  swapcontext(&fibre, &scheduler);
  EACH(i) CHECK(intact(items[i], i));
}

int main() {
  Item* items[itemCount];
  EACH(i) items[i] = makeItem(i);
  escape(items);
  const size_t size = 1 << 20;
  void* stack = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(stack, 4096, PROT_NONE);
  getcontext(&fibre);
  fibre.uc_stack = {stack, 0, size};
  fibre.uc_link = &scheduler;
  makecontext(&fibre, onFibre, 0);
  swapcontext(&scheduler, &fibre);
  churn();
  swapcontext(&scheduler, &fibre);
  EACH(i) CHECK(intact(items[i], i));
}
