// GLEANER_GROWTH trades memory for collections, and GLEANER_THREADS sets the number of markers.
// RUN: %gxx %s -o %t
// RUN: env GLEANER_TRACKING=0 GLEANER_GROWTH=20 GLEANER_THREADS=1 %t 20 1
// RUN: env GLEANER_TRACKING=0 GLEANER_GROWTH=200% GLEANER_THREADS=3 %t 200 3
#include <gleaner/gc.hpp>

#include <filesystem>
#include <vector>

#include "case.h"

static long threadCount() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

int main(int, char** argv) {
  const long growth = strtol(argv[1], nullptr, 10), markers = strtol(argv[2], nullptr, 10);
  EACH(i) makeItem(i);
  CHECK(threadCount() == 1 && gc::stats().collections == 0);

  constexpr long liveMegabytes = 100;
  std::vector<Item*> items((liveMegabytes << 20) / (sizeof(Item*) + sizeof(Item)));
  for (Item*& item : items) item = makeItem(1);
  for (int round = 0; round < 3; ++round) churn();
  const long overLive = static_cast<long>(gc::stats().resident_bytes >> 20) - liveMegabytes;
  CHECK(overLive >= growth && overLive <= growth + 15);

  gc::collect();
  const long idleWatchers = markers > 1 ? 1 : 0;
  CHECK(threadCount() == markers + idleWatchers && intact(items.back(), 1));
}
