/* What the cases share. A case is an ordinary program that uses no collector API and exits 0 when all is well. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                                               \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), _Exit(1)))
#define OPAQUE __attribute__((noinline, unused))

/* So many items that a few stale copies on the stack cannot pass a case. */
enum { itemCount = 5000 };
#define EACH(i) for (long i = 0; i < itemCount; ++i)

typedef struct Item {
  long id, inverse;
} Item;

/* Lets a pointer escape, so that the optimiser keeps its allocation. */
static inline void escape(const void* pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }

/* Clears the stale words below the caller's frame. */
OPAQUE static void wipeStack(void) {
  char junk[16384] = {0};
  escape(junk);
}

/* Turns a pointer into a word that keeps nothing alive, and back. */
static inline void* disguise(const void* pointer) {
  __asm__ volatile("btc $46, %0" : "+r"(pointer));
  return (void*)pointer;
}

/* A case's control is the same program built with -DCONTROL. It holds its items in disguise, so they must die. */
#ifdef CONTROL
#define AS_HELD(item) ((Item*)disguise(item))
#else
#define AS_HELD(item) (item)
#endif

OPAQUE static Item* makeItem(long id) {
#ifdef __cplusplus
  Item* item = new Item;
#else
  Item* item = malloc(sizeof *item);
#endif
  item->id = id;
  item->inverse = ~id;
  escape(item);
  return AS_HELD(item);
}

static inline int intact(const Item* held, long id) {
  const Item* item = AS_HELD(held);
  return item->id == id && item->inverse == ~id;
}

/* Drops 256 MB of items: several collections run, and whatever they wrongly free is overwritten. */
OPAQUE static void churn(void) {
#if __COLLECTING
  for (long i = 0; i < 16000000; ++i) makeItem(-1);
#endif
}

/* getrusage would count the peak of the process that started this one. */
static inline long statusMegabytes(const char* field) {
  FILE* status = fopen("/proc/self/status", "r");
  CHECK(status);
  long kilobytes = -1;
  for (char line[256]; fgets(line, sizeof line, status);)
    if (strncmp(line, field, strlen(field)) == 0) kilobytes = strtol(line + strlen(field), NULL, 10);
  fclose(status);
  CHECK(kilobytes >= 0);
  return kilobytes / 1024;
}

static inline long peakMegabytes(void) { return statusMegabytes("VmHWM:"); }
static inline long residentMegabytes(void) { return statusMegabytes("VmRSS:"); }
