// Only thread_local storage and pthread keys hold the pointers, on the main thread and on a worker.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <pthread.h>

#include <thread>

#include "case.h"

static thread_local Item* items[itemCount];
static pthread_key_t key;

OPAQUE static void fill() {
  auto** keyed = new Item*[itemCount];
  EACH(i) items[i] = makeItem(i), keyed[i] = makeItem(i);
  pthread_setspecific(key, keyed);
}

static void run() {
  fill();
  churn();
  EACH(i) CHECK(intact(items[i], i) && intact(static_cast<Item**>(pthread_getspecific(key))[i], i));
}

int main() {
  pthread_key_create(&key, nullptr);
  run();
  std::thread(run).join();
}
