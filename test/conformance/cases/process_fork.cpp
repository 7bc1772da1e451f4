// A child forked while another thread allocates has a working collector and an intact heap.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "case.h"

int main() {
  auto** items = new Item*[itemCount]();
  std::atomic<bool> done = false;
  std::thread worker([&] {
    while (!done) churn();
  });
  for (int round = 0; round < 8; ++round) {
    usleep(20'000);
    if (fork() == 0) {
      EACH(i) items[i] = makeItem(i);
      escape(items);
      churn();
      EACH(i) CHECK(intact(items[i], i));
      _Exit(0);
    }
    int status = -1;
    while (wait(&status) < 0) {
    }
    CHECK(status == 0);
  }
  done = true;
  worker.join();
}
