// An interpreter's words are pointers or numbers. Its arithmetic does not pass for mangling, so its garbage is
// collected.
// RUN: %gcc %s -o %t && %each-mode %t
#include "case.h"

typedef uintptr_t Value;
typedef struct {
  Value first, rest;
} Pair;
typedef struct {
  long length;
  double weight;
} Summary;

static Value fromLong(long number) { return (Value)number << 3; }
static long toLong(Value value) { return (long)value >> 3; }
static Pair* toPair(Value value) { return (Pair*)(value - 1); }

OPAQUE static Value cons(Value first, Value rest) {
  Pair* pair = malloc(sizeof *pair);
  *pair = (Pair){first, rest};
  return (Value)pair + 1;
}

OPAQUE static Value reduce(Value list, Summary* summary) {
  for (; list; list = toPair(list)->rest) {
    summary->length = -(int)toLong(toPair(list)->first) ^ summary->length;
    summary->weight += (double)toLong(toPair(list)->first);
  }
  return cons(fromLong(summary->length), cons(fromLong((long)summary->weight), 0));
}

int main(void) {
  Value kept = 0;
  EACH(i) kept = cons(fromLong(i), kept);
  Summary summary = {0, 0};
  for (long i = 0; i < 4000000; ++i) reduce(reduce(cons(fromLong(i % 3), 0), &(Summary){0, 0}), &summary);
  EACH(i) {
    CHECK(toLong(toPair(kept)->first) == itemCount - 1 - i);
    kept = toPair(kept)->rest;
  }
  CHECK(peakMegabytes() < 60);
}
