// Checks an answer of gleaner layout against the collector. For each word in it, an object gets the only pointer to an
// item there, by a store that the plugin cannot see. The item must survive unless the answer is "number".
#pragma once

#include <gleaner/gc.h>
#include <pthread.h>

#include "case.h"

struct Offer {
  const char* type;
  void* (*make)();
};

// On a thread that ends, so that no stack has a stale word.
template <class Work> void apart(Work work) {
  const auto run = [](void* closure) -> void* { return (*static_cast<Work*>(closure))(), nullptr; };
  pthread_t thread;
  CHECK(pthread_create(&thread, nullptr, run, &work) == 0 && pthread_join(thread, nullptr) == 0);
}

inline bool keeps(const Offer& offer, long offset) {
  static void* volatile holder;
  static bool isCollected;
  isCollected = false;
  apart([&] {
    Item* item = makeItem(1);
    gleaner_on_collect(item, [](void*, void*) { isCollected = true; }, nullptr);
    holder = offer.make();
    __asm__ volatile("mov %0, (%1, %2)" : : "r"(item), "r"(holder), "r"(offset) : "memory");
  });
  apart(gleaner_collect);
  const bool isKept = !isCollected;
  apart([] { holder = nullptr; });
  apart(gleaner_collect);
  CHECK(isCollected);
  return isKept;
}

// Reads what words.py prints.
template <int Count> void compareWithCollector(const Offer (&offers)[Count]) {
  char type[64], kind[16];
  long offset = 0, words = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
  for (; scanf("%ld %15s %63[^\n]", &offset, kind, type) == 3;)
    for (const Offer& offer : offers) {
      if (strcmp(offer.type, type) != 0) continue;
      ++words;
      if (keeps(offer, offset) == (strcmp(kind, "number") == 0))
        printf("wrong: %s at %ld is no %s\n", type, offset, kind);
    }
  printf("compared %ld words\n", words);
}
