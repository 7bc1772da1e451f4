/* The runtime is the process's malloc, and behaves as the C library's does. */
// RUN: %gcc -fno-builtin %s -o %t && %each-mode %t 2>&1 | FileCheck %s
// The same for the manual family, which code built without the plugin gets.
// RUN: clang-22 -fno-builtin -I%build/include -I%S/cases %s -L%build/lib -lgleaner -Wl,-rpath,%build/lib -o %t
// RUN: %t 2>&1 | FileCheck %s
#include <errno.h>
#include <gleaner/gc.h>
#include <malloc.h>

#include "case.h"

static int isAligned(const void* block, size_t alignment) { return block && (uintptr_t)block % alignment == 0; }

static int isFilled(const char* block, size_t size, char value) {
  return size == 0 || (block[0] == value && memcmp(block, block + 1, size - 1) == 0);
}

/* Both sides of every size class's boundary, and the first large sizes. */
static void checkSizes(void) {
  for (size_t size = 0; size < 300000;) {
    char* block = malloc(size);
    const size_t usable = malloc_usable_size(block);
    CHECK(isAligned(block, 16) && usable >= size && usable <= size + size / 4 + 16);
    memset(block, 1, usable);
    char* full = calloc(usable, 1);
    CHECK(malloc_usable_size(full) == usable && isFilled(full, usable, 0));
    free(full);

    char* moved = realloc(block, usable + 1);
    CHECK(moved != block && isFilled(moved, usable, 1));
    free(moved);
    gleaner_collect();
    for (int i = 0; i < 20; ++i) {
      char* other = malloc(size);
      CHECK(other != block && other != full && other != moved);
      memset(other, 2, size);
      free(other);
    }
    size = usable + 1;
  }
}

static void checkAlignments(void) {
  for (size_t alignment = sizeof(void*); alignment <= 8 << 20; alignment *= 2)
    for (size_t size = 1; size < 1000000; size *= 7) {
      void* blocks[3] = {aligned_alloc(alignment, size), memalign(alignment, size)};
      CHECK(posix_memalign(&blocks[2], alignment, size) == 0);
      for (int i = 0; i < 3; ++i) {
        CHECK(isAligned(blocks[i], alignment) && malloc_usable_size(blocks[i]) >= size);
        free(blocks[i]);
      }
    }
  void* block = NULL;
  CHECK(posix_memalign(&block, 24, 1) == EINVAL && posix_memalign(&block, 4, 1) == EINVAL);
  CHECK(isAligned(valloc(1), 4096) && malloc_usable_size(pvalloc(5000)) >= 8192);
}

static void checkFailures(void) {
  volatile size_t most = SIZE_MAX;
  char* block = strdup("kept");
  CHECK(!malloc(most) && errno == ENOMEM && !malloc(most / 2) && !aligned_alloc(4096, most - 100));
  CHECK(!calloc(most / 2 + 2, 2) && !reallocarray(block, most / 2 + 2, 2) && !realloc(block, most));
  CHECK(strcmp(block, "kept") == 0 && malloc_usable_size(NULL) == 0);
  errno = EDOM;
  free(NULL);
  free(block);
  free(block);
  CHECK(errno == EDOM);
}

static void checkGrowth(void) {
  char* text = NULL;
  long moves = 0;
  for (size_t size = 1; size < 20000000; size += 100) {
    char* grown = realloc(text, size);
    moves += grown != text;
    text = grown;
  }
  CHECK(moves < 60);
  free(text);
}

int main(void) {
  checkSizes();
  checkAlignments();
  checkFailures();
  checkGrowth();

  char* volatile block = strdup("inside");
  char* volatile wild = (char*)&block;
  free(block + 2); // CHECK: gleaner: ignoring free or delete of {{.*}}, which points 2 bytes into a block
  free(wild);      // CHECK: gleaner: ignoring free or delete of {{.*}}, which is not a block from new or malloc
  gleaner_collect();
  CHECK(strcmp(block, "inside") == 0);
}
