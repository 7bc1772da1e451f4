// Each kind of root keeps objects for as long as it holds them, and no longer.
// RUN: %plain-cxx -shared -fPIC %S/Inputs/plain_library.cpp -o %t.so
// RUN: %gxx %s -o %t && %each-mode %t %t.so
#include <dlfcn.h>
#include <pthread.h>
#include <threads.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <thread>

#include "probes.hpp"

OPAQUE static void check(const char* name, void** slots) {
  fprintf(stderr, "%s\n", name);
  Probes probes;
  EACH_PROBE(i) slots[i] = probes.make(i);
  escape(slots);
  CHECK(probes.allSurvive());
  EACH_PROBE(i) slots[i] = nullptr;
  escape(slots);
  CHECK(probes.die());
}

static void* globals[Probes::count];
static thread_local void* threadLocals[Probes::count];

static void checkThisThread(void* library) {
  void* locals[Probes::count];
  check("stack", locals);
  check("thread-local", threadLocals);
  check("a library's thread-local", reinterpret_cast<void** (*)()>(dlsym(library, "threadLocalSlots"))());
}

// A thread that never calls the heap lends out its stack.
struct Lender {
  std::atomic<void**> slots = nullptr;
  std::atomic<bool> isReturned = false;

  void lend() {
    void* locals[Probes::count];
    slots = locals;
    slots.notify_all();
    isReturned.wait(false);
    slots = nullptr;
  }

  void borrow(const char* name) {
    slots.wait(nullptr);
    check(name, slots);
    isReturned = true;
    isReturned.notify_all();
  }
};

static void checkOtherThreads() {
  static Lender standard, fromC, timer;
  const std::jthread thread(&Lender::lend, &standard);
  standard.borrow("std::thread");

  thrd_t cThread{};
  CHECK(thrd_create(&cThread, [](void*) { return fromC.lend(), 0; }, nullptr) == thrd_success);
  fromC.borrow("thrd_create");
  thrd_join(cThread, nullptr);

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD;
  event.sigev_notify_function = [](sigval) { timer.lend(); };
  timer_t id{};
  const itimerspec once{{}, {0, 1}};
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &id) == 0 && timer_settime(id, 0, &once, nullptr) == 0);
  timer.borrow("a timer's thread");
}

static void checkThreadResults() {
  static Probes probes;
  static std::atomic<long> started;
  pthread_attr_t smallest;
  pthread_attr_init(&smallest);
  pthread_attr_setstacksize(&smallest, PTHREAD_STACK_MIN);
  pthread_t threads[Probes::count];
  EACH_PROBE(i) {
    const auto run = [](void* probe) -> void* {
      if (++started % 2 == 0) pthread_exit(probe);
      return probe;
    };
    CHECK(pthread_create(&threads[i], &smallest, run, probes.make(i)) == 0);
  }
  while (started < Probes::count) CHECK(probes.allSurvive());
  CHECK(probes.allSurvive());
  EACH_PROBE(i) CHECK((i % 3 == 0 ? pthread_detach(threads[i]) : pthread_join(threads[i], nullptr)) == 0);
  CHECK(probes.die());
}

int main(int, char** argv) {
  void* library = dlopen(argv[1], RTLD_NOW);
  CHECK(library);
  check("global", globals);
  check("a library's global", reinterpret_cast<void** (*)()>(dlsym(library, "globalSlots"))());
  checkThisThread(library);
  std::thread(checkThisThread, library).join();
  checkOtherThreads();
  checkThreadResults();
}
