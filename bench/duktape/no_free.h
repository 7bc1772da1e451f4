/* Comes before Duktape's own source. Under a collector, free does nothing. */
#pragma once

#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): as Duktape defines it, before any header. */
#include <stdlib.h>

#ifdef ON_BOEHM
#include <gc/gc.h>
#define malloc(size) GC_malloc(size)
#define realloc(block, size) GC_realloc(block, size)
#endif

#if __COLLECTING
#define free(block) ((void)(block))
#endif
