// The environment's settings take effect, and nonsense is reported by name.
// RUN: %gxx %s -o %t
// RUN: %t 2>&1 | FileCheck %s --check-prefix=QUIET --implicit-check-not=gleaner
// QUIET: collections 1
//
// RUN: env GLEANER_LOG=on %t 2>&1 | FileCheck %s --check-prefix=LOG
// LOG: gleaner: collection 1 full: allocated {{.*}} MB, live {{.*}} MB, resident {{.*}} longest {{.*}} ms
// LOG-NEXT: collections 1
//
// RUN: env GLEANER_STRESS=1000 GLEANER_THREADS=1 %t | FileCheck %s --check-prefix=STRESS
// STRESS: collections 11, poisoned {{1?[0-9][0-9][0-9][0-9]+}}
//
// RUN: env GLEANER_HEAP_LIMIT=lots GLEANER_GROWTH=-5 GLEANER_THREADS=0 %t 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: gleaner: ignoring GLEANER_HEAP_LIMIT=lots: expected a size
// BAD: gleaner: ignoring GLEANER_GROWTH=-5: expected a whole percentage
// BAD: gleaner: ignoring GLEANER_THREADS=0: expected a number of threads
// BAD: collections 1
#include <gleaner/gc.hpp>

#include "case.h"

int main() {
  constexpr int count = 10'000;
  static void* disguised[count];
  static Item* kept[count / 10]; // So that the blocks stay.
  for (int i = 0; i < count; ++i) {
    Item* item = makeItem(i);
    disguised[i] = disguise(item);
    kept[i / 10] = item;
  }
  escape(kept);
  gc::collect();
  int poisoned = 0;
  for (const void* item : disguised) poisoned += *static_cast<unsigned long*>(disguise(item)) == 0xdbdbdbdbdbdbdbdb;
  printf("collections %lu, poisoned %d\n", gc::stats().collections, poisoned);
}
