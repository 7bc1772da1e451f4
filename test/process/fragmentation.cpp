// A heap with survivors all over it takes few mappings. Usage: fragmentation MEGABYTES
// RUN: %gxx %s -o %t && %t 400 && env GLEANER_TRACKING=0 %t 400
#include <gleaner/gc.hpp>

#include <algorithm>
#include <fstream>
#include <random>
#include <utility>
#include <vector>

#include "case.h"

static long mappingCount() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator(maps), {}, '\n');
}

int main(int, char** argv) {
  const size_t wanted = strtoul(argv[1], nullptr, 10) << 20;
  const long before = mappingCount();
  std::mt19937 random(1);
  const auto anyBlock = [&] {
    const size_t size = (size_t{16} << random() % 19) + random() % 4096;
    return memset(malloc(size), 1, size);
  };
  std::vector<void*> blocks;
  while (gc::stats().heap_bytes < wanted) blocks.push_back(anyBlock());

  long most = 0;
  for (int round = 0; round < 3; ++round) {
    for (void*& block : blocks)
      if (random() % 2 == 0) random() % 2 == 0 ? free(std::exchange(block, nullptr)) : void(block = nullptr);
    gc::collect();
    most = std::max(most, mappingCount());
    for (void*& block : blocks)
      if (!block) block = anyBlock();
    most = std::max(most, mappingCount());
  }
  printf("%ld mappings at most, %ld before, for %lu MB\n", most, before, gc::stats().heap_bytes >> 20);
  CHECK(most < before + 100);
}
