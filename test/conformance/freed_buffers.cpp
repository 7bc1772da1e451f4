// A pointer to a buffer that a container has freed keeps the buffer, but not what its elements pointed to.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %gxx %s -stdlib=libc++ -o %t && %t
#include <deque>
#include <vector>

#include "probes.hpp"

static Probe* const* volatile dangling;

template <class Container> OPAQUE static void checkDestroyed(long padding) {
  Probes probes;
  {
    Container all;
    EACH_PROBE(i) all.push_back(probes.make(i));
    all.resize(all.size() + padding);
    dangling = &all.front();
    CHECK(probes.allSurvive());
    escape(&all);
  }
  CHECK(probes.die());
  // What has died reads as null, never as another object.
  long left = 0;
  for (long i = 0; i < 50; ++i) left += dangling[i] ? 1 : 0;
  CHECK(left < 10);
}

// An iterator that growth has invalidated still leads to the elements.
OPAQUE static void checkOutgrown() {
  Probes probes;
  std::vector<Probe*> all;
  EACH_PROBE(i) all.push_back(probes.make(i));
  dangling = all.data();
  all.reserve(10 * all.capacity());
  CHECK(probes.allSurvive());
  EACH_PROBE(i) CHECK(dangling[i] == all[i]);
}

OPAQUE static void deleteOwnArray(Probes& probes) {
  auto** all = new Probe*[Probes::count];
  EACH_PROBE(i) all[i] = probes.make(i);
  dangling = all;
  delete[] all;
}

OPAQUE static void checkOwnArray() {
  Probes probes;
  deleteOwnArray(probes);
  CHECK(probes.allSurvive());
  dangling = nullptr;
  wipeStack();
  CHECK(probes.die());
}

int main() {
  checkDestroyed<std::vector<Probe*>>(0);
  checkDestroyed<std::vector<Probe*>>(100'000);
  checkDestroyed<std::deque<Probe*>>(0);
  checkOutgrown();
  checkOwnArray();
}
