// After a peak, memory goes back to the system although the program allocates nothing more, and then all is quiet.
// RUN: %gxx %s -o %t && %t && env GLEANER_TRACKING=0 %t
// RUN: not env GLEANER_THREADS=1 %t 3
#include <gleaner/gc.hpp>
#include <pthread.h>
#include <unistd.h>

#include <fstream>
#include <string>

#include "case.h"

struct Page {
  Page* next;
  char bytes[30'000];
};
static Page* pages;

static long mappingCount() {
  std::ifstream maps("/proc/self/maps");
  long count = 0;
  for (std::string line; std::getline(maps, line);) ++count;
  return count;
}

int main(int argc, char** argv) {
  const long mappings = mappingCount();
  for (long i = 0; i < 16'000; ++i) pages = new Page{pages, {1}};
  CHECK(residentMegabytes() > 450);
  // What stays is spread over the whole heap.
  for (Page* page = pages; page; page = page->next)
    for (int dropped = 0; dropped < 19 && page->next; ++dropped) page->next = std::exchange(page->next->next, nullptr);

  for (long seconds = argc > 1 ? strtol(argv[1], nullptr, 10) : 60; residentMegabytes() > 70; --seconds) {
    CHECK(seconds > 0);
    sleep(1);
  }
  CHECK(mappingCount() < mappings + 30);
  // No thread of the runtime's keeps the process alive.
  pthread_exit(nullptr);
}
