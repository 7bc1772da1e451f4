// fork does not deadlock with threads that allocate while they hold a lock that it needs.
// RUN: %gxx %s -o %t && %each-mode %t
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <mutex>
#include <thread>

#include "case.h"

static std::mutex library;

// As a library's constructor does that runs before the runtime's.
[[gnu::used, gnu::section(".preinit_array")]] static void (*registerEarly)() = [] {
  pthread_atfork([] { library.lock(); }, [] { library.unlock(); }, [] { library.unlock(); });
};

static void takeHeapLock() {
  for (int i = 0; i < 20; ++i) escape(new long[50'000]);
}

template <class Step> static std::jthread repeat(Step step) {
  return std::jthread([=](const std::stop_token& stop) {
    for (; !stop.stop_requested(); usleep(20)) step();
  });
}

int main() {
  FILE* stream = fopen("/dev/null", "w");
  const std::jthread threads[]{repeat([] {
                                 const std::scoped_lock guard(library);
                                 takeHeapLock();
                               }),
                               repeat([=] {
                                 flockfile(stream);
                                 takeHeapLock();
                                 funlockfile(stream);
                               }),
                               repeat([] { fflush(nullptr); })};
  for (int round = 0; round < 100; ++round) {
    if (fork() == 0) {
      takeHeapLock();
      _Exit(fclose(fopen("/dev/null", "r")));
    }
    int status = -1;
    CHECK(wait(&status) > 0 && status == 0);
  }
}
