// Each kind of block: its contents, what it keeps alive, and what keeps it.
// RUN: %against-boehm
#include <errno.h>

#include "boehm_case.h"

static int isZero(const char* bytes, size_t size) {
  while (size > 0)
    if (bytes[--size] != 0) return 0;
  return 1;
}

static void blocksAreZeroedAndHaveBounds(void) {
  for (int round = 0; round < 3; ++round, collect())
    for (size_t size = 0; size < 400000; size += 1 + size / 4) {
      char* blocks[] = {GC_malloc(size), GC_malloc_ignore_off_page(size), GC_malloc_uncollectable(size + 1)};
      for (int kind = 0; kind < 3; ++kind) {
        char* block = blocks[kind];
        CHECK((GC_word)block % 16 == 0 && GC_size(block) >= size && isZero(block, size));
        CHECK(GC_base(block + size / 2) == block && GC_base(block + size) == block && GC_is_heap_ptr(block));
        memset(block, 0xff, size);
      }
      GC_FREE(blocks[2]);
    }
  int local = 0;
  void* foreign = malloc(10);
  CHECK(!GC_base(&local) && !GC_base(NULL) && !GC_is_heap_ptr(&local));
#if !__COLLECTING
  CHECK(!GC_base(foreign));
#endif
  free(foreign);
  GC_FREE(NULL);
}

static void** volatile holder;

OPAQUE static void fill(void** block) { EACH_OF_MANY(i) block[i] = (char*)watch(i, GC_MALLOC(32)) + i % 33; }

static long deadBehind(void* (*allocate)(size_t), int isReallocated) {
  holder = isReallocated ? GC_REALLOC(allocate(8), many * sizeof(void*)) : allocate(many * sizeof(void*));
  fill(holder);
  return countDead();
}

static void onlyAtomicBlocksAreNotScanned(void) {
  for (int isReallocated = 0; isReallocated < 2; ++isReallocated) {
    CHECK(deadBehind(GC_malloc, isReallocated) == 0);
    CHECK(deadBehind(GC_malloc_ignore_off_page, isReallocated) == 0);
    CHECK(deadBehind(GC_malloc_atomic, isReallocated) > most);
    CHECK(deadBehind(GC_malloc_atomic_ignore_off_page, isReallocated) > most);
    CHECK(deadBehind(GC_malloc_atomic_uncollectable, isReallocated) > most);
  }
}

static void uncollectableBlocksAreRootsUntilFreed(void) {
  static GC_hidden_pointer blocks[many], numbers[many];
  EACH_OF_MANY(i) {
    void** block = GC_MALLOC_UNCOLLECTABLE(8);
    if (i % 2) block = GC_REALLOC(block, 100);
    *block = watch(i, GC_MALLOC(32));
    blocks[i] = GC_HIDE_POINTER(block);
    long* number = GC_MALLOC_ATOMIC_UNCOLLECTABLE(8);
    *number = i;
    numbers[i] = GC_HIDE_POINTER(number);
  }
  CHECK(countDead() == 0);
  reuse(8);
  EACH_OF_MANY(i) CHECK(*(long*)GC_REVEAL_POINTER(numbers[i]) == i);
  EACH_OF_MANY(i) GC_FREE(GC_REVEAL_POINTER(blocks[i]));
  CHECK(countDead() > most);
}

static void reallocKeepsContentsAndZeroesTheRest(void) {
  char* block = NULL;
  for (size_t size = 1, old = 0; size < 3000000; old = size, size += 1 + size / 3) {
    block = GC_REALLOC(block, size);
    CHECK(isZero(block + old, size - old) && (old == 0 || (block[0] == 1 && block[old - 1] == 1)));
    memset(block, 1, size);
  }
  block = GC_REALLOC(GC_REALLOC(memset(GC_MALLOC(100), 1, 100), 70), 100);
  CHECK(block[69] == 1 && isZero(block + 70, 30));
  CHECK(!GC_REALLOC(block, 0));
}

static void listsAreOfDistinctZeroedBlocks(void) {
  for (size_t size = 8; size < 10000; size *= 3) {
    long count = 0;
    for (int round = 0; round < many; ++round)
      for (char *next = GC_malloc_many(size), *block; (block = next); ++count) {
        next = GC_NEXT(block);
        CHECK(GC_base(block) == block && GC_size(block) >= size && isZero(block + 8, size - 8));
        memset(block, 1, size);
      }
    CHECK(count >= many);
  }
}

static void textAndAlignment(void) {
  CHECK(strcmp(GC_STRDUP("whole"), "whole") == 0 && !GC_strdup(NULL));
  CHECK(strcmp(GC_STRNDUP("whole", 3), "who") == 0 && strcmp(GC_STRNDUP("ab", 9), "ab") == 0);
  void* block = NULL;
  for (size_t alignment = 8; alignment <= 4096; alignment *= 2) {
    CHECK((GC_word)GC_memalign(alignment, 100) % alignment == 0);
    CHECK(GC_posix_memalign(&block, alignment, 1) == 0 && (GC_word)block % alignment == 0);
  }
  CHECK(GC_posix_memalign(&block, 24, 1) == EINVAL);
}

int main(void) {
  GC_INIT();
  GC_set_warn_proc(GC_ignore_warn_proc);
  CHECK(GC_is_init_called() && GC_get_version() >> 16 == GC_VERSION_MAJOR);
  blocksAreZeroedAndHaveBounds();
  onlyAtomicBlocksAreNotScanned();
  uncollectableBlocksAreRootsUntilFreed();
  reallocKeepsContentsAndZeroesTheRest();
  listsAreOfDistinctZeroedBlocks();
  textAndAlignment();
}
