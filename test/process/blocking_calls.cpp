// Collections on another thread neither shorten a wait nor stretch it for ever. The program's own signals still end it.
// RUN: %gxx %s -o %t && %each-mode %t
#include <gleaner/gc.hpp>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <thread>

#include "case.h"

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int milliseconds = 30;
constexpr timespec timeout{0, milliseconds * 1'000'000};

// Waits through several collections, however slow the machine is.
template <class Wait> static void check(Wait wait) {
  for (const auto before = gc::stats().collections; gc::stats().collections < before + 5;) {
    const auto start = Clock::now();
    CHECK(wait());
    CHECK(Clock::now() - start >= milliseconds * 1ms);
  }
}

static void checkTimeouts() {
  check([] { return usleep(milliseconds * 1000) == 0; });
  check([] { return nanosleep(&timeout, nullptr) == 0; });
  check([] { return clock_nanosleep(CLOCK_MONOTONIC, 0, &timeout, nullptr) == 0; });
  check([] { return thrd_sleep(&timeout, nullptr) == 0; });
  check([] { return poll(nullptr, 0, milliseconds) == 0; });
  check([] { return ppoll(nullptr, 0, &timeout, nullptr) == 0; });
  check([] { return pselect(0, nullptr, nullptr, nullptr, &timeout, nullptr) == 0; });
  check([] {
    timeval time{0, milliseconds * 1000L};
    return select(0, nullptr, nullptr, nullptr, &time) == 0;
  });
  check([loop = epoll_create1(0)] {
    epoll_event event{};
    return epoll_wait(loop, &event, 1, milliseconds) == 0;
  });
  check([] {
    sigset_t none;
    sigemptyset(&none);
    return sigtimedwait(&none, nullptr, &timeout) == -1 && errno == EAGAIN;
  });
  check([] {
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    const auto sinceBoot = (Clock::now() + milliseconds * 1ms).time_since_epoch();
    const timespec deadline{sinceBoot / 1s, sinceBoot % 1s / 1ns};
    return sem_clockwait(&semaphore, CLOCK_MONOTONIC, &deadline) == -1 && errno == ETIMEDOUT;
  });
}

static volatile sig_atomic_t handled;

static void checkOwnSignals() {
  signal(SIGUSR1, [](int) { handled = handled + 1; });
  const std::jthread sender([sleeper = pthread_self()](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(20ms)) pthread_kill(sleeper, SIGUSR1);
  });
  int before = handled;
  CHECK(pause() == -1 && errno == EINTR && handled > before);
  before = handled;
  CHECK(sleep(1000) > 900 && handled > before);

  // A call in the handler that a collection cuts short is not the one that the signal ended.
  signal(SIGUSR1, [](int) {
    const timespec minute{60, 0};
    syscall(SYS_nanosleep, &minute, nullptr);
  });
  CHECK(usleep(20'000'000) == -1 && errno == EINTR);
}

int main() {
  const std::jthread collector([](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(1ms)) gc::collect();
  });
  // The control: a wait that the runtime does not see is cut short.
  const timespec minute{60, 0};
  CHECK(syscall(SYS_nanosleep, &minute, nullptr) == -1 && errno == EINTR);
  checkTimeouts();
  checkOwnSignals();
}
