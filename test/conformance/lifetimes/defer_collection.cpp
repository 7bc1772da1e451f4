// No collection pauses the program in a scope of gc::defer_collection, and overlapping scopes do not starve them.
// RUN: %gxx %s -o %t && %each-mode %t
#include <gleaner/gc.hpp>

#include <thread>
#include <vector>

#include "case.h"

static void allocateMegabytes(long count) {
  for (long i = 0; i < count << 16; ++i) makeItem(i);
}

int main() {
  {
    const gc::defer_collection outer;
    {
      const gc::defer_collection inner;
      allocateMegabytes(10);
    }
    std::thread(allocateMegabytes, 10).join();
    gc::collect();
    CHECK(gc::stats().collections == 0 && gc::stats().total_pause_ns == 0);
  }
  CHECK(gc::stats().full_collections == 1);

  // A scope ends with its thread.
  std::thread(gleaner_defer_collection).join();
  gc::collect();
  CHECK(gc::stats().full_collections == 2);

  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 3; ++thread)
    threads.emplace_back([] {
      for (int scope = 0; scope < 2000; ++scope) {
        const gc::defer_collection deferred;
        const auto paused = gc::stats().total_pause_ns;
        EACH(i) makeItem(i);
        CHECK(gc::stats().total_pause_ns == paused);
      }
    });
  threads.clear();
  CHECK(peakMegabytes() < 200); // Of 480.
}
