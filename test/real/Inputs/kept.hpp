// For programs that keep items in another project's containers.
#pragma once

#include <gleaner/gc.hpp>

#include "case.h"

// Whatever was wrongly freed is overwritten after this, with or without poisoning.
inline void collectAndReuse() {
  gc::collect();
  for (long i = 0; i < 200'000; ++i) makeItem(-1);
}

// The container itself is on the heap, where it is scanned by its type.
template <class Container, class Put, class Get>
OPAQUE void checkKeeps(const char* name, Container* container, Put put, Get get) {
  fprintf(stderr, "%s\n", name);
  EACH(i) put(*container, i, makeItem(i));
  collectAndReuse();
  EACH(i) CHECK(intact(get(*container, i), i));
}
