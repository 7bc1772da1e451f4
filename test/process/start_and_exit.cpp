// Allocation and collection work before main and in destructors, and exit works in the middle of a collection.
// RUN: %gxx %s -o %t && %each-mode %t | FileCheck %s
// RUN: %gxx -fsanitize=undefined -fno-sanitize-recover %s -o %t.checked && %t.checked | FileCheck %s
// CHECK: constructor
// CHECK-NEXT: thread-local
// CHECK-NEXT: key
// CHECK-NEXT: static
//
// gdb runs the program to its end, without stopping at the runtime's signals.
// RUN: gdb -nx -batch -ex run %t 2>&1 | FileCheck %s --check-prefix=GDB --implicit-check-not=SIG
// GDB: exited normally
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <vector>

#include "background.hpp"

static void collectIn(const char* where) {
  const Held held;
  for (long i = 0; i < 1'000'000; ++i) makeItem(-1);
  gc::collect();
  held.check();
  puts(where);
  fflush(stdout);
}

[[gnu::constructor(101)]] static void beforeMain() { collectIn("constructor"); }

struct Last {
  const char* name;
  ~Last() { collectIn(name); }
};

static std::atomic<bool> isDestroyed;

struct [[gc::finalize]] UsesStatics {
  ~UsesStatics() { CHECK(!isDestroyed); }
};

struct Statics {
  ~Statics() {
    isDestroyed = true;
    usleep(5000);
  }
};

// Exits from one thread while another collects and a third finalizes.
[[noreturn]] static void exitWhileBusy(int round) {
  static const Statics statics;
  std::thread([round] {
    std::vector<Item*> live(200'000);
    for (long i = 0;; ++i) {
      live[i % live.size()] = makeItem(i);
      escape(new UsesStatics);
      if (round % 2 == 0 && i == 100'000L * round) exit(0);
    }
  }).detach();
  usleep(round % 2 == 0 ? 100'000'000 : 3000 * round);
  exit(0);
}

int main() {
  for (int round = 0; round < 10; ++round) {
    const pid_t child = fork();
    if (child == 0) exitWhileBusy(round);
    int status = 1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }

  static const Last last{"static"};
  std::thread([] {
    thread_local const Last local{"thread-local"};
    pthread_key_t key{};
    pthread_key_create(&key, [](void* name) { collectIn(static_cast<const char*>(name)); });
    pthread_setspecific(key, "key");
  }).join();
}
