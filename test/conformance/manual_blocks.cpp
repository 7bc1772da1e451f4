// What code built without the plugin allocates is a root until it is freed.
// RUN: %plain-cxx -c %S/Inputs/plain_library.cpp -o %t.o
// RUN: %gxx %s %t.o -o %t && %each-mode %t
// RUN: %plain-cxx -shared -fPIC %S/Inputs/plain_library.cpp -o %t.so
// RUN: %gxx %s %t.so -o %t && %each-mode %t
#include <algorithm>

#include "probes.hpp"

extern "C" void** newSlots(size_t count);
extern "C" void** mallocSlots(size_t count);
extern "C" void deleteSlots(void** slots);

// Nothing points to the blocks themselves.
template <class Allocate, class Free> OPAQUE static void check(Allocate allocate, Free release) {
  for (const size_t count : {1, 64, 65, 5'000, 20'000}) {
    Probes probes;
    void* disguised[Probes::count];
    EACH_PROBE(i) {
      void** slots = allocate(count);
      slots[count - 1] = probes.make(i);
      disguised[i] = disguise(slots);
    }
    CHECK(probes.allSurvive());
    EACH_PROBE(i) release(static_cast<void**>(disguise(disguised[i])));
    CHECK(probes.die());
  }
}

OPAQUE static void fillAndFree(size_t count, Probe* const* held) {
  EACH(i) {
    void** slots = mallocSlots(count);
    if (i % 8 == 0) continue; // So that the pages stay.
    std::copy_n(held, 50, slots);
    escape(slots);
    free(slots);
  }
}

// The C library keeps a pointer to the end of each stream's buffer, which is where the next cell begins.
OPAQUE static void checkVacantNeighbour(size_t count) {
  Probes probes;
  auto* held = new std::array<Probe*, Probes::count>;
  EACH_PROBE(i) held->at(i) = probes.make(i);
  fillAndFree(count, held->data());
  CHECK(probes.allSurvive());
  void* const volatile end = mallocSlots(count) + count;
  held->fill(nullptr);
  escape(held);
  CHECK(probes.die());
  escape(end);
}

int main() {
  checkVacantNeighbour(64);
  checkVacantNeighbour(512);
  check(newSlots, [](void** slots) { delete[] slots; });
  check(mallocSlots, free);
  check([](size_t count) { return gc::manual_allocator<void*>().allocate(count); }, free);

  // The control: a block of our own is no root, and the other side may delete it.
  Probes probes;
  EACH_PROBE(i) escape(new void*[1]{probes.make(i)});
  CHECK(probes.die());
  deleteSlots(new void*[3]);
}
