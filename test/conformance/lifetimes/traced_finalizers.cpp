// An object is not traced once its finalizer has started, and what it held lasts until that has finished.
// RUN: %gxx %s -o %t && %each-mode %t
#include <atomic>

#include "probes.hpp"

static Probes probes;
static const void* table[Probes::count];
static std::atomic<size_t> finalized;

struct [[gc::finalize]] Owner {
  size_t index;
  volatile bool isWhole = true;

  explicit Owner(size_t place) : index(place) { table[index] = disguise(probes.make(index)); }
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() {
    isWhole = false;
    if (finalized++ == 0) CHECK(probes.allSurvive());
  }

  [[gc::trace]] void trace(gc::tracer& tracer) const {
    if (!isWhole) __builtin_trap();
    tracer(disguise(table[index]));
  }
};

OPAQUE static void makeOwners() {
  const gc::defer_collection together;
  EACH_PROBE(i) escape(new Owner(i));
}

int main() {
  makeOwners();
  gc::collect();
  churn();
  CHECK(finalized > Probes::count / 2 && probes.die());
}
