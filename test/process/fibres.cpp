// Thousands of parked fibres keep what they hold, on every kind of stack, while others collect and change threads.
// RUN: %gxx %s -o %t -lboost_context && %each-mode %t
// RUN: %gxx -DCONTROL %s -o %t -lboost_context && not %t 2>&1 | grep 'failed: .*intact'
#include <sys/mman.h>
#include <ucontext.h>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <vector>

#include "background.hpp"

namespace context = boost::context;

constexpr long fibreCount = 1500;
constexpr size_t stackSize = 32 << 10, page = 4096;

// Enough for a few collections on the fibres' own small stacks, over all of them.
template <class Yield> static void work(Yield yield) {
  const Held held;
  Item* inRegister = makeItem(7);
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < 300; ++i) makeItem(-1);
    yield();
  }
  held.check();
  CHECK(intact(inRegister, 7));
}

template <class Resume> static void runInTurns(Resume resume) {
  const Held belowTheFibres;
  for (int round = 0; round < 4; ++round) {
    const auto resumeAll = [&] {
      for (long index = 0; index < fibreCount; ++index) resume(index);
    };
    round % 2 == 0 ? resumeAll() : std::thread(resumeAll).join();
    gc::collect();
  }
  belowTheFibres.check();
}

template <class Stacks> static void checkBoost() {
  std::vector<context::fiber> fibres;
  for (long index = 0; index < fibreCount; ++index)
    fibres.emplace_back(std::allocator_arg, Stacks(stackSize), [](context::fiber&& scheduler) {
      work([&] { scheduler = std::move(scheduler).resume(); });
      return std::move(scheduler);
    });
  runInTurns([&](long index) { fibres[index] = std::move(fibres[index]).resume(); });
}

static void checkUcontext(void* (*makeStack)()) {
  static ucontext_t scheduler, *current;
  std::vector<ucontext_t> fibres(fibreCount);
  for (ucontext_t& fibre : fibres) {
    getcontext(&fibre);
    fibre.uc_stack.ss_sp = makeStack();
    fibre.uc_stack.ss_size = stackSize;
    fibre.uc_link = &scheduler;
    makecontext(&fibre, [] { work([self = current] { swapcontext(self, &scheduler); }); }, 0);
  }
  runInTurns([&](long index) { swapcontext(&scheduler, current = &fibres[index]); });
}

static void* withGuard(void* stack) {
  CHECK(mprotect(stack, page, PROT_NONE) == 0);
  return stack;
}

int main() {
  checkBoost<context::fixedsize_stack>();
  checkBoost<context::protected_fixedsize_stack>();
  checkUcontext([]() -> void* { return new long[stackSize / sizeof(long)]; });
  checkUcontext([] { return withGuard(aligned_alloc(page, stackSize)); });
  checkUcontext(
      [] { return withGuard(mmap(nullptr, stackSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)); });
}
