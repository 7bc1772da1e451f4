// A freed block is not reused while any other block points into it, at whatever offset and alignment. Freeing it again
// does no harm. In the control the pointers are in disguise, and the blocks are reused.
// RUN: %plain-cc %s -o %t && %each-mode %run -- %t
// RUN: %each-mode %run --collect -- %t
// RUN: %plain-cc -DCONTROL %s -o %t.control && not %run -- %t.control 2>&1 | grep 'failed: .*intact'
#include "case.h"

enum { holderCount = 4000, rounds = 60000, textSize = 16 };

typedef struct Holder {
  char* block;
  size_t slot, inside; // The offsets of the pointer in this block, and of its target in the freed one.
  long id;
} Holder;

// Mostly small, and now and then a span of several blocks, or larger than any cell.
static size_t randomSize(int mostBits) {
  const long dice = random() % 100;
  return textSize + random() % (1L << (dice < 85 ? 8 : dice < 99 ? 13 : mostBits));
}

// As text, because a collection clears whatever in a freed block looks like a pointer to another.
static char* describe(char* text, long id) {
  snprintf(text, textSize, "%ld", id);
  return text;
}

OPAQUE static void refill(Holder* holder, long id) {
  const size_t size = randomSize(19), freedSize = randomSize(16);
  free(holder->block);
  *holder = (Holder){malloc(size), random() % (size - sizeof(void*) + 1), random() % freedSize, id};
  char* freed = malloc(freedSize);
  describe(freed, id);
  const void* pointer = AS_HELD(freed + holder->inside);
  memcpy(holder->block + holder->slot, &pointer, sizeof pointer);
  escape(freed);
  free(freed);
}

OPAQUE static void check(const Holder* holder) {
  char* pointer = NULL;
  memcpy(&pointer, holder->block + holder->slot, sizeof pointer);
  char *intactBlock = (char*)AS_HELD(pointer - holder->inside), expected[textSize];
  CHECK(strncmp(intactBlock, describe(expected, holder->id), textSize) == 0);
  free(intactBlock);
}

int main(void) {
  static Holder holders[holderCount];
  for (long id = 0; id < rounds; ++id) {
    Holder* holder = &holders[random() % holderCount];
    if (holder->block) check(holder);
    refill(holder, id);
  }
  CHECK(peakMegabytes() < 150);
}
