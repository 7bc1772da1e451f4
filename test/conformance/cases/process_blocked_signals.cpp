// A thread that blocks every signal, and never allocates, holds the only pointers while another collects.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <signal.h>

#include <atomic>
#include <thread>

#include "case.h"

static std::atomic<Item*> handOver;
static std::atomic<bool> churned;

int main() {
  std::thread holder([] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    Item* items[itemCount];
    EACH(i) while (!(items[i] = handOver.exchange(nullptr))) std::this_thread::yield();
    while (!churned) {
    }
    EACH(i) CHECK(intact(items[i], i));
  });
  EACH(i) for (handOver = makeItem(i); handOver;) std::this_thread::yield();
  churn();
  churned = true;
  holder.join();
}
