/* For C, what hiding.hpp is for C++. A test defines Way, and then put and get for it. */
#pragma once

#include <gleaner/gc.h>

#include "case.h"

typedef struct Way Way;
static void put(Way* way, Item* item);
static Item* get(Way* way);

typedef struct {
  uint64_t address;
} LogEntry;

/* Blocks whose addresses only a log holds are collected. */
OPAQUE static void checkOthersStayPrecise(void) {
  enum { count = 100, size = 1 << 20 };
  LogEntry* log = calloc(count, sizeof *log);
  for (int i = 0; i < count; ++i) log[i].address = (uintptr_t)malloc(size);
  gleaner_collect();
  CHECK(gleaner_stats().live_bytes < (size_t)count * size / 4);
  escape(log);
}

#define CHECK_HIDDEN()                                                                                                 \
  do {                                                                                                                 \
    static Way* ways[itemCount];                                                                                       \
    EACH(i) escape(ways[i] = calloc(1, sizeof(Way)));                                                                  \
    EACH(i) put(ways[i], makeItem(i));                                                                                 \
    gleaner_collect();                                                                                                 \
    for (long i = 0; i < 300000; ++i) makeItem(-1);                                                                    \
    EACH(i) CHECK(intact(get(ways[i]), i));                                                                            \
  } while (0)
