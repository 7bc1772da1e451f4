// A root source that allocates, collects or waits is reported, where it would otherwise deadlock.
// RUN: %gxx %s -o %t && %t behaves
// RUN: not --crash %t new 2>&1 | FileCheck %s
// RUN: not --crash %t free 2>&1 | FileCheck %s
// RUN: not --crash %t collect 2>&1 | FileCheck %s
// RUN: not --crash %t lock 2>&1 | FileCheck %s --check-prefix=LOCK
// CHECK: gleaner: a root source or trace function allocated, freed or called the collector
// LOCK: gleaner: a root source or trace function has made no progress
#include <gleaner/gc.hpp>

#include <mutex>
#include <string_view>

#include "case.h"

int main(int, char** argv) {
  const std::string_view mistake = argv[1];
  std::mutex lock;
  void* block = malloc(8);
  long calls = 0;
  const gc::root_source source([&](gc::tracer&) {
    ++calls;
    if (mistake == "new") makeItem(1);
    if (mistake == "free") free(block);
    if (mistake == "collect") gc::collect();
    if (mistake == "lock") lock.lock();
  });
  const std::scoped_lock guard(lock);
  gc::collect();
  CHECK(calls > 0);
}
