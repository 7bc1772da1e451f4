// Counts the destructors that finalizers run.
#pragma once

#include <gleaner/gc.hpp>

#include <atomic>

#include "case.h"

inline std::atomic<long> destroyed;

// An aggregate, which has no constructor that could register it.
struct [[gc::finalize]] Counted {
  long id = 0;
  ~Counted() { ++destroyed; }
};

// Stale words on the stack may keep a few objects.
constexpr long rounds = 1000, mostStale = 20;

inline bool isNearly(long count, long expected) {
  return count <= expected && count >= expected - expected * mostStale / rounds;
}
