// The variables that Boehm's collector reads, what the library exports, and what it refuses.
// RUN: %compile-real %s -lgc -o %t
// DEFINE: %{run} = %on-gleaner timeout 60 env
//
// RUN: %{run} %t 2>&1 | FileCheck %s --check-prefix=DEFAULT --implicit-check-not=gleaner
// DEFAULT: heap 0 MB
// DEFAULT: collected: yes, large block: yes
//
// RUN: %{run} GC_INITIAL_HEAP_SIZE=' 0.25 GiB' GC_MARKERS=3 %t | FileCheck %s --check-prefix=INITIAL
// INITIAL: heap 256 MB, markers 3
// INITIAL: collected: no
//
// RUN: %{run} GC_DONT_GC=1 %t | FileCheck %s --check-prefix=DISABLED
// DISABLED: collected: no
//
// RUN: %{run} GC_MAXIMUM_HEAP_SIZE=20m %t | FileCheck %s --check-prefix=LIMITED
// LIMITED: collected: yes, large block: no
//
// RUN: %{run} GC_PRINT_STATS=1 GC_MAXIMUM_HEAP_SIZE=lots %t 2>&1 | FileCheck %s --check-prefix=LOG
// LOG: gleaner: ignoring GC_MAXIMUM_HEAP_SIZE=lots: expected a size
// LOG: gleaner: {{.*}}live
// LOG: large block: yes
//
// RUN: not --crash env LD_LIBRARY_PATH=%build/lib/gleaner/boehm %t executable 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: GC_set_pages_executable is not supported
//
// A program may link Gleaner and Boehm's own library.
// RUN: nm --dynamic --defined-only %build/lib/libgleaner.so | not grep ' GC_'
// Custom kinds are absent, so a program that needs them does not start.
// RUN: nm --dynamic --defined-only %build/lib/gleaner/boehm/libgc.so.1 | not grep -E 'GC_new_(kind|proc)'
//
// RUN: echo '#include <gc/gc.h>' | clang-22 -std=c89 -pedantic -Werror -I%build/include/gleaner/boehm -fsyntax-only -xc -
#include "boehm_case.h"

int main(int count, char** arguments) {
  escape(arguments);
  GC_INIT();
  GC_set_pages_executable(count > 1);
  GC_start_mark_threads();
  printf("heap %zu MB, markers %d\n", GC_get_heap_size() >> 20, GC_get_parallel() + 1);
  const GC_word before = GC_get_gc_no();
  for (long i = 0; i < 100000; ++i) escape(GC_MALLOC(1000));
  const int hasCollected = GC_get_gc_no() > before;
  printf("collected: %s, large block: %s\n", hasCollected ? "yes" : "no", GC_MALLOC_ATOMIC(30 << 20) ? "yes" : "no");
}
