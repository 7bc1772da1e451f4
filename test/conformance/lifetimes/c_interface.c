// In C, the malloc family is collected, blocks are typed where size and use agree, and the attributes work.
// RUN: %gcc -std=gnu11 %s -o %t && %each-mode %t
// RUN: %gcc -std=gnu23 -D_FORTIFY_SOURCE=2 -Wno-error=#warnings -fno-builtin %s -o %t && %t
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <gleaner/gc.h>

#include "case.h"

enum { count = 200, mostStale = 10 };
static gleaner_weak* weak[count];
static void* held[count];

static long countAlive(void) {
  gleaner_collect();
  long alive = 0;
  for (long i = 0; i < count; ++i) alive += gleaner_weak_target(weak[i]) ? 1 : 0;
  return alive;
}

static void dropAll(void) {
  memset(held, 0, sizeof held);
  escape(held);
}

OPAQUE static void checkCollected(void* (*allocate)(void)) {
  for (long i = 0; i < count; ++i) weak[i] = gleaner_weak_new(held[i] = allocate(), NULL);
  CHECK(countAlive() == count);
  dropAll();
  CHECK(countAlive() <= mostStale);
}

static void* byCalloc(void) { return calloc(3, 50); }
static void* byRealloc(void) { return realloc(malloc(10), 1000); }
static void* byAlignedAlloc(void) { return aligned_alloc(256, 256); }
static void* byStrdup(void) { return strdup("text"); }
static void* byStrndup(void) { return strndup("text", 2); }
static void* byPointer(void) {
  void* (*volatile allocate)(size_t) = malloc;
  return allocate(5);
}
static void* byPosixMemalign(void) {
  void* block = NULL;
  CHECK(posix_memalign(&block, 64, 100) == 0);
  return block;
}
static void* byAsprintf(void) {
  char* text = NULL;
  CHECK(asprintf(&text, "%d", 42) == 2 && strcmp(text, "42") == 0);
  return text;
}
static void* byGetline(void) {
  FILE* stream = fmemopen("a line that is longer than the buffer\n", 38, "r");
  size_t room = 4;
  char* line = malloc(room);
  CHECK(getline(&line, &room, stream) == 38);
  fclose(stream);
  return line;
}

typedef struct {
  uintptr_t number;
  Item* pointer;
} Pair;
typedef struct {
  uintptr_t number;
  Item* pointers[1];
} Hack;
typedef struct {
#if __STDC_VERSION__ >= 202311
  [[gc::conservative]] uintptr_t scanned;
  [[gc::untraced]] Item* cached;
#else
  __attribute__((gc_conservative)) uintptr_t scanned;
  GLEANER_UNTRACED Item* cached;
#endif
} Overridden;
typedef struct GLEANER_NO_COLLECT {
  Item* pointer;
} Guard;

// Each stores an item's address in a new block, as `store` says.
#define CHECK_BLOCKS(keeps, Type, allocation, store)                                                                   \
  do {                                                                                                                 \
    for (long i = 0; i < count; ++i) {                                                                                 \
      Item* item = makeItem(i);                                                                                        \
      Type* block = allocation;                                                                                        \
      store;                                                                                                           \
      weak[i] = gleaner_weak_new(item, NULL);                                                                          \
      held[i] = block;                                                                                                 \
    }                                                                                                                  \
    CHECK((keeps) ? countAlive() == count : countAlive() <= mostStale);                                                \
  } while (0)

static void checkTypes(void) {
  CHECK_BLOCKS(1, Pair, malloc(sizeof *block), block->pointer = item);
  CHECK_BLOCKS(0, Pair, malloc(sizeof *block), block->number = (uintptr_t)item);
  CHECK_BLOCKS(0, Pair, calloc(i + 1, sizeof(Pair)), block[i].number = (uintptr_t)item);
  CHECK_BLOCKS(0, Pair, realloc(NULL, sizeof(Pair) * (i + 1)), block[i].number = (uintptr_t)item);
  CHECK_BLOCKS(1, Pair, malloc(sizeof(Pair) + 8), block->number = (uintptr_t)item);
  CHECK_BLOCKS(1, Pair, malloc(16), block->number = (uintptr_t)item);
  CHECK_BLOCKS(1, Hack, calloc(2, sizeof(Hack)), block->number = (uintptr_t)item);
  CHECK_BLOCKS(1, Overridden, malloc(sizeof *block), block->scanned = (uintptr_t)item);
  CHECK_BLOCKS(0, Overridden, malloc(sizeof *block), block->cached = item);
  CHECK_BLOCKS(1, Guard, malloc(sizeof *block), block->pointer = item);
  dropAll();
  CHECK(countAlive() == count);
}

// A block with no pointers is not zeroed for the collector's sake.
static void checkCallocZeroes(void) {
  for (long i = 0; i < 20000; ++i) {
    const long size = i % 1000 == 0 ? 50000 : 1 + i % 500;
    double* numbers = calloc(size, sizeof *numbers);
    escape(numbers);
    CHECK(numbers[0] == 0 && numbers[size - 1] == 0);
    memset(numbers, 1, size * sizeof *numbers);
    escape(numbers);
  }
}

static long finalized;
static void finalize(void* object, void* context) {
  CHECK(intact(object, 1) && intact(context, 2));
  ++finalized;
}
static void reportHeld(void* disguised, gleaner_tracer* tracer) {
  for (long i = 0; i < count; ++i)
    if (((void**)disguised)[i]) gleaner_trace(tracer, disguise(((void**)disguised)[i]));
}

static void checkHooks(void) {
  gleaner_root_source* source = gleaner_add_root_source(reportHeld, held);
  for (long i = 0; i < count; ++i) {
    Item* item = makeItem(1);
    CHECK(gleaner_on_collect(item, finalize, makeItem(2)) == 0);
    weak[i] = gleaner_weak_new(item, NULL);
    held[i] = disguise(item);
    gleaner_keep_alive(item);
  }
  CHECK(countAlive() == count && finalized == 0);
  gleaner_remove_root_source(source);
  CHECK(countAlive() <= mostStale && finalized >= count - mostStale);
}

int main(void) {
  void* (*const ways[])(void) = {byCalloc,  byRealloc,       byAlignedAlloc, byStrdup, byStrndup,
                                 byPointer, byPosixMemalign, byAsprintf,     byGetline};
  for (size_t way = 0; way < sizeof ways / sizeof *ways; ++way) checkCollected(ways[way]);
  checkTypes();
  checkCallocZeroes();
  checkHooks();
}
