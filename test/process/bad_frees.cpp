// No free corrupts the heap, and no freed block is reused while a pointer to it remains, at any size.
// RUN: %gxx %s -o %t && %each-mode %t 2> %t.errors
// RUN: FileCheck %s < %t.errors
// CHECK: gleaner: ignoring free or delete of {{.*}}, which points 8 bytes into a block
// CHECK: gleaner: ignoring free or delete of {{.*}}, which is not a block from new or malloc
#include <gleaner/gc.hpp>
#include <malloc.h>

#include <set>
#include <vector>

#include "case.h"

template <class T> static T* opaque(T* pointer) {
  asm volatile("" : "+r"(pointer));
  return pointer;
}

// Returns whether a new block ever took the place of one that was freed.
OPAQUE static bool isReused(size_t size, void* (*allocate)(size_t), bool keepsPointers) {
  std::set<void*> places;
  std::vector<void*> dangling;
  for (int i = 0; i < 6; ++i) {
    void* block = opaque(allocate(size));
    places.insert(disguise(block));
    if (keepsPointers) dangling.push_back(block);
    if (i % 3 == 0) escape(realloc(opaque(block), 4 * size + 64));
    for (int times = i % 3; times > 0; --times) free(opaque(block));
  }
  gc::collect();
  bool reused = false;
  for (size_t bytes = 0; bytes < 10 * size + 100'000 && !reused; bytes += size + 16) {
    void* block = opaque(allocate(size));
    reused = places.contains(disguise(block));
    free(block);
  }
  escape(dangling.data());
  return reused;
}

int main() {
  Item* item = makeItem(1);
  free(opaque(&item->inverse));
  free(opaque(&item));

  long boundaries = 0, reusedInControls = 0;
  for (size_t size = 1; size < 300'000; ++size, ++boundaries) {
    size = malloc_usable_size(opaque(gleaner_alloc_manual(1, size)));
    for (const size_t near : {size - 1, size, size + 1}) {
      CHECK(!isReused(near, malloc, true));
      CHECK(!isReused(near, [](size_t bytes) { return gleaner_alloc_manual(1, bytes); }, true));
    }
    reusedInControls += isReused(size, malloc, false) ? 1 : 0;
  }
  CHECK(boundaries > 64 && reusedInControls > boundaries / 2 && intact(item, 1));
}
