// shared_ptr counts without atomic instructions until the program's own code can run on a second thread.
// RUN: %gxx %s -o %t
// RUN: env GLEANER_THREADS=2 sh -ec 'for way in thread c11 timer aio finalizer; do %t $way; done'
#include <aio.h>
#include <sys/single_threaded.h>
#include <threads.h>

#include <csignal>
#include <filesystem>
#include <forward_list>
#include <map>

#include "background.hpp"

static std::atomic<bool> hasRun;

static void runElsewhere() {
  CHECK(!__libc_single_threaded);
  hasRun = true;
}

static sigevent notification() {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD;
  event.sigev_notify_function = [](sigval) { runElsewhere(); };
  return event;
}

static void byThread() { std::thread(runElsewhere).detach(); }

static void byC11() {
  thrd_t thread;
  CHECK(thrd_create(&thread, [](void*) { return runElsewhere(), 0; }, nullptr) == thrd_success);
}

static void byTimer() {
  sigevent event = notification();
  timer_t timer;
  const itimerspec soon{{}, {0, 1}};
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, 0, &soon, nullptr) == 0);
}

static void byAio() {
  static aiocb request;
  request.aio_fildes = fileno(tmpfile());
  request.aio_sigevent = notification();
  CHECK(aio_read(&request) == 0);
}

static void byFinalizer() {
  for (int i = 0; i < 100; ++i) gc::on_collect(new long, runElsewhere);
  gc::collect();
}

int main(int, char** argv) {
  const std::forward_list<long> live(4'000'000);
  CHECK(std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) > 1);
  CHECK(__libc_single_threaded);

  const std::map<std::string, void (*)()> ways{
      {"thread", byThread}, {"c11", byC11}, {"timer", byTimer}, {"aio", byAio}, {"finalizer", byFinalizer}};
  ways.at(argv[1])();
  while (!hasRun) std::this_thread::yield();

  // The helpers have ended by now, and start again.
  std::this_thread::sleep_for(std::chrono::milliseconds(1200));
  gc::collect();
  CHECK(!__libc_single_threaded && !live.empty());
}
