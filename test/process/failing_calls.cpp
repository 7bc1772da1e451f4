// Each system call that the runtime makes fails in turn. The result is a fallback or a clear error, never a wrong
// collection.
// REQUIRES: long
// RUN: %gxx %s -o %t && python3 %S/Inputs/fail_each_call.py %t
//
// msync finds the end of the main stack. A scan past that crashes in about one layout of three.
// RUN: sh -ec 'for turn in 1 2 3 4 5 6 7 8 9 10; do \
// RUN:   strace -f -o /dev/null -e trace=msync -e inject=msync:error=EPERM %t | grep -x intact; done'
//
// glibc relies on setting the signal mask, so only the first two such calls fail, which are the runtime's.
// RUN: not --crash strace -o /dev/null -e inject=rt_sigprocmask:error=EINVAL %t 2>&1 | grep 'gleaner: cannot block signals'
// RUN: not --crash strace -o /dev/null -e inject=rt_sigprocmask:error=EINVAL:when=2+ %t 2>&1 | grep 'gleaner: cannot'
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <new>
#include <vector>

#include "background.hpp"

static std::vector<Item*> old(70'000);

// Old objects point to new ones, so a collection that misses a write frees one of them.
static void mutate(int rounds) {
  const Held held;
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = round; i < old.size(); i += 997) old[i] = makeItem(i);
    for (long i = 0; i < 250'000; ++i) makeItem(-1);
    delete[] static_cast<char*>(memset(new char[300'000], 1, 300'000));
  }
  held.check();
}

static void run() {
  for (size_t i = 0; i < old.size(); ++i) old[i] = makeItem(i);
  static ucontext_t caller, fibre;
  constexpr size_t size = 1 << 20;
  getcontext(&fibre);
  fibre.uc_stack = {mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0, size};
  if (fibre.uc_stack.ss_sp == MAP_FAILED) throw std::bad_alloc();
  fibre.uc_link = &caller;
  makecontext(&fibre, [] { mutate(3); }, 0);

  const Held held;
  const std::jthread other([](const std::stop_token& stop) {
    const Held its;
    for (; !stop.stop_requested(); usleep(1000)) const gc::defer_collection scope;
    its.check();
  });
  gc::on_collect(makeItem(0), [] {});
  mutate(3);
  swapcontext(&caller, &fibre);
  gc::collect();
  mutate(1);
  held.check();
  for (size_t i = 0; i < old.size(); ++i) CHECK(intact(old[i], i));
}

int main() {
  std::set_terminate([] {
    puts("the program itself saw the failure");
    fflush(stdout);
    _Exit(0);
  });
  run();
  puts("intact");
}
