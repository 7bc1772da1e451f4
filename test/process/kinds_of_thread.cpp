// However a thread is made and whatever it does with signals, it neither hangs a collection nor loses a pointer.
// RUN: %gxx -fopenmp %s -o %t && %each-mode %t
// RUN: %gxx -fopenmp -DCONTROL %s -o %t && not %t 2>&1 | grep 'failed: .*intact'
#include <semaphore.h>
#include <threads.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "background.hpp"

static sem_t ready, resume, done;

static void waitFor(sem_t& semaphore) { CHECK(sem_wait(&semaphore) == 0); }

static void holdWhile(void (*wait)()) {
  const Held held;
  sem_post(&ready);
  wait();
  held.check();
  sem_post(&done);
}
static void hold() {
  holdWhile([] { waitFor(resume); });
}

template <class Wake> static void collectThen(Wake wake) {
  waitFor(ready);
  for (long i = 0; i < 1'000'000; ++i) makeItem(-1);
  gc::collect();
  for (long i = 0; i < 1'000'000; ++i) makeItem(-1);
  wake();
  waitFor(done);
}
static void collect() {
  collectThen([] { sem_post(&resume); });
}

static sigset_t allSignals() {
  sigset_t all;
  sigfillset(&all);
  return all;
}

static void checkSigwait() {
  std::thread thread([] {
    const sigset_t all = allSignals();
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    holdWhile([] {
      const sigset_t any = allSignals();
      int number = 0;
      CHECK(sigwait(&any, &number) == 0 && number == SIGUSR2);
    });
  });
  collectThen([&] { pthread_kill(thread.native_handle(), SIGUSR2); });
  thread.join();
}

// Only the kernel points to the stack.
static void checkAlternateStack() {
  const std::jthread thread([] {
    const stack_t stack{malloc(100'000), 0, 100'000};
    CHECK(sigaltstack(&stack, nullptr) == 0);
    struct sigaction action{};
    action.sa_handler = [](int) { hold(); };
    action.sa_flags = SA_ONSTACK;
    action.sa_mask = allSignals();
    sigaction(SIGUSR1, &action, nullptr);
    const Held below;
    raise(SIGUSR1);
    below.check();
  });
  collect();
}

static void checkCancellation() {
  pthread_t thread{};
  const auto run = [](void*) -> void* {
    struct Cleanup : Held {
      ~Cleanup() {
        hold();
        check();
      }
    } const cleanup;
    pause();
    return nullptr;
  };
  CHECK(pthread_create(&thread, nullptr, run, nullptr) == 0 && pthread_cancel(thread) == 0);
  collect();
  void* result = nullptr;
  CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}

static void checkLibraryThreads() {
  thrd_t thread{};
  CHECK(thrd_create(&thread, [](void*) { return hold(), 0; }, nullptr) == thrd_success);
  collect();
  thrd_join(thread, nullptr);

#pragma omp parallel sections num_threads(2)
  {
    collect();
#pragma omp section
    hold();
  }

  // This thread allocates nothing, and takes its items from a place that is then cleared.
  static Held* source;
  source = new Held;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD;
  event.sigev_notify_function = [](sigval) {
    const Held held = *source;
    memset(static_cast<void*>(std::exchange(source, nullptr)), 0, sizeof held);
    escape(&held);
    sem_post(&ready);
    waitFor(resume);
    held.check();
    sem_post(&done);
  };
  timer_t timer{};
  const itimerspec soon{{}, {0, 1000}};
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, 0, &soon, nullptr) == 0);
  collect();
}

// Runs first, while every other thread is the runtime's.
static void checkOwnSignalsStayOwn() {
  sigset_t before, after;
  pthread_sigmask(SIG_SETMASK, nullptr, &before);
  gc::on_collect(makeItem(0), [] {});
  auto** live = new Item*[3'000'000];
  for (long i = 0; i < 3'000'000; ++i) live[i] = makeItem(i);
  gc::collect();
  escape(live);
  pthread_sigmask(SIG_SETMASK, nullptr, &after);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action{};
    CHECK(sigismember(&before, number) == sigismember(&after, number));
    CHECK(sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
  }

  // If a thread of the runtime's took this, the process would end.
  sigset_t terminate;
  sigemptyset(&terminate);
  sigaddset(&terminate, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &terminate, nullptr);
  CHECK(std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) > 1);
  kill(getpid(), SIGTERM);
  usleep(50'000);
  CHECK(sigwaitinfo(&terminate, nullptr) == SIGTERM);
  pthread_sigmask(SIG_UNBLOCK, &terminate, nullptr);
}

int main() {
  for (sem_t* semaphore : {&ready, &resume, &done}) sem_init(semaphore, 0, 0);
  checkOwnSignalsStayOwn();
  checkSigwait();
  checkAlternateStack();
  checkCancellation();
  checkLibraryThreads();
}
