// A thread that collects without rest keeps no other from running, and the pauses count towards their timeouts.
// RUN: %gxx %s -o %t && %each-mode %t
#include <gleaner/gc.hpp>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "case.h"

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

static std::atomic<long> pauses, pauseMicroseconds;

// A wait of 20 ms cannot outlast many pauses of 10 ms.
template <class Wait> static void checkEndsInTime(Wait wait) {
  const long before = pauses;
  CHECK(wait() == 0);
  CHECK(pauses - before < 10);
}

int main() {
  const gc::root_source slowSource([](gc::tracer&) {
    ++pauses;
    for (const auto end = Clock::now() + pauseMicroseconds.load() * 1us; Clock::now() < end;) {
    }
  });
  const std::jthread collector([](const std::stop_token& stop) {
    while (!stop.stop_requested()) gc::collect();
  });

  // The time that the kernel reports as left includes the slack, so it can grow with each interruption.
  CHECK(prctl(PR_SET_TIMERSLACK, 5'000'000) == 0);
  CHECK(usleep(20'000) == 0);
  CHECK(prctl(PR_SET_TIMERSLACK, 0) == 0);

  pauseMicroseconds = 10'000;
  checkEndsInTime([] { return usleep(20'000); });
  checkEndsInTime([] { return poll(nullptr, 0, 20); });
  checkEndsInTime([] {
    timeval time{0, 20'000};
    return select(0, nullptr, nullptr, nullptr, &time) + time.tv_usec;
  });

  // This thread sleeps through each pause, and is slower to wake than the next one is to come.
  pauseMicroseconds = 200;
  for (int turn = 0; turn < 200; ++turn) {
    const long before = pauses;
    while (pauses == before) {
    }
    CHECK(pauses - before < 50);
  }
}
