// A library to load at run time, with many types, globals and thread-local variables.
#include <initializer_list>
#include <utility>

#include "case.h"

#ifndef TYPES
#define TYPES 10
#endif

template <int Number> struct Node {
  void* next;
  Item* item;
};

template <int... Numbers> static void* chain(std::integer_sequence<int, Numbers...>) {
  void* first = nullptr;
  for (void* (*add)(void*) : {+[](void* next) -> void* { return new Node<Numbers>{next, makeItem(Numbers)}; }...})
    first = add(first);
  return first;
}

static void* global;
static thread_local void* perThread;

#if FINALIZES
struct [[gc::finalize]] Finalized {
  long* count;
  ~Finalized() { ++*count; }
};
extern "C" void* makeFinalized(long* count) { return new Finalized{count}; }
#endif

extern "C" {
void* makeChain() { return chain(std::make_integer_sequence<int, TYPES>()); }
void* getGlobal() { return global; }
void* getPerThread() { return perThread; }
void fillRoots(bool makesChains) {
  global = makesChains ? makeChain() : nullptr;
  perThread = makesChains ? makeChain() : nullptr;
}
}
