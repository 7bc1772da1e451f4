// Threads come and go in numbers while others collect, and leave nothing behind.
// REQUIRES: long
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <gleaner/gc.hpp>
#include <pthread.h>

#include <latch>
#include <thread>
#include <vector>

#include "case.h"

struct AllocatesAtExit {
  Item* item = makeItem(1);
  ~AllocatesAtExit() { CHECK(intact(item, 1) && intact(makeItem(2), 2)); }
};

static void shortLife() {
  thread_local const AllocatesAtExit local;
  escape(&local);
}

int main() {
  constexpr int atOnce = 1000;
  std::latch started(atOnce), churned(1);
  std::vector<std::jthread> waiting;
  for (long id = 0; id < atOnce; ++id)
    waiting.emplace_back([&, id] {
      const Item* item = makeItem(id);
      started.count_down();
      churned.wait();
      CHECK(intact(item, id));
    });
  started.wait();
  churn();
  churned.count_down();
  waiting.clear();

  std::thread churner(churn);
  for (int i = 0; i < (getenv("GLEANER_VERIFY") ? 5000 : 100'000); ++i) std::thread(shortLife).join();
  churner.join();
  gc::collect();
  CHECK(residentMegabytes() < 40 && gc::stats().live_bytes < 1'000'000);

  // The collector's helpers must not keep the process alive.
  pthread_exit(nullptr);
}
