// With --collect, a program that leaks 10 GB in every way stays small. Without it, nothing is taken away.
// RUN: %plain-cxx %s -o %t
// RUN: %run --collect -- %t 10240 | FileCheck %s
// CHECK: peak {{[0-9][0-9]?}} MB
// RUN: %run -- %t 200 | FileCheck %s --check-prefix=MANUAL
// MANUAL: peak {{[2-9][0-9][0-9]}} MB
// RUN: not %run --collect --leaks -- %t 200 2>&1 | grep untyped
#include <malloc.h>

#include <array>
#include <string>

#include "case.h"

using Leak = void* (*)(size_t);

constexpr std::array<Leak, 7> leaks{
    malloc,
    [](size_t size) { return calloc(size, 1); },
    [](size_t size) { return realloc(malloc(1), size); },
    [](size_t size) { return memalign(64, size); },
    [](size_t size) -> void* { return new char[size]; },
    [](size_t size) -> void* { return (new std::string(size, 'x'))->data(); },
    [](size_t size) -> void* { return strdup(std::string(size, 'x').c_str()); },
};

int main(int, char** arguments) {
  static std::array<Item*, itemCount> kept;
  EACH(i) kept[i] = makeItem(i);
  const size_t total = strtoul(arguments[1], nullptr, 10) << 20;
  for (size_t leaked = 0, turn = 0; leaked < total; ++turn) {
    const size_t size = size_t{16} << turn % 17;
    escape(memset(leaks[turn % leaks.size()](size), 1, size));
    leaked += size;
  }
  EACH(i) CHECK(intact(kept[i], i));
  printf("peak %ld MB\n", peakMegabytes());
}
