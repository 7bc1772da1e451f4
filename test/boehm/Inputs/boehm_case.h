/* What these tests share. A conservative collector may keep a few dead objects, so they count. */
#pragma once

#define GC_THREADS
#include <gc.h>

#include "case.h"

enum { many = 1000, most = 900 };
#define EACH_OF_MANY(i) for (long i = 0; i < many; ++i)

OPAQUE static void collect(void) {
  wipeStack();
  GC_gcollect();
}

/* Overwrites whatever the last collection reclaimed of this size. */
OPAQUE static void reuse(size_t size) {
  for (long i = 0; i < 100 * many; ++i) {
    escape(memset(GC_MALLOC(size), 0x55, size));
    escape(memset(GC_MALLOC_ATOMIC(size), 0x55, size));
  }
}

/* Tells whether the objects given to `watch` die, without keeping them. */
static GC_hidden_pointer watched[many];

OPAQUE static void* watch(long index, void* object) {
  GC_unregister_disappearing_link((void**)&watched[index]);
  watched[index] = GC_HIDE_POINTER(object);
  CHECK(GC_GENERAL_REGISTER_DISAPPEARING_LINK((void**)&watched[index], object) == GC_SUCCESS);
  return object;
}

OPAQUE static long countDead(void) {
  long dead = 0;
  collect();
  EACH_OF_MANY(i) dead += watched[i] == 0;
  return dead;
}
