// An array that only a loop still uses stays, however the optimiser addresses it.
// RUN: %gxx -O3 -march=native %s -o %t && %each-mode %t
// The control is the same program built without the plugin.
// RUN: %plain-cxx -O3 %s -L%build/lib -lgleaner -Wl,-rpath,%build/lib -o %t
// RUN: not env GLEANER_STRESS=100000 %t 2>&1 | grep 'failed: .*sumFrom'
#include <gleaner/gc.hpp>

#include <thread>

#include "case.h"

constexpr long size = 12'000;

OPAQUE static long* ones() {
  auto* numbers = static_cast<long*>(gleaner_malloc(size * sizeof(long)));
  for (long i = 0; i < size; ++i) numbers[i] = 1;
  return numbers;
}

// Also wipes the stack that earlier calls used.
OPAQUE static long nextIndex(long index) {
  char dead[20'000]{};
  escape(dead);
  if (index % 4000 == 0) gc::collect();
  asm volatile("" : "+r"(index));
  return index + 1;
}

// The compiler takes the addition out of the loop, and with it the base out of the array.
OPAQUE static long sumFrom(long first) {
  const long* numbers = ones();
  const long shift = -1 - first;
  long sum = 0;
  for (long i = 0; i < size; ++i) sum += numbers[nextIndex(first + i) + shift];
  return sum;
}

OPAQUE static long dot(const long* left, const long* right, long offset) {
  long sum = 0;
  for (long round = 0; round < 500; ++round)
    for (long i = offset + size; i-- > offset;) sum += left[i - offset] * right[offset + size - 1 - i];
  return sum;
}

int main() {
  const volatile long farAway = 1'000'000'000;
  CHECK(sumFrom(farAway) == size);
  const std::jthread collector([](const std::stop_token& stop) {
    while (!stop.stop_requested()) gc::collect();
  });
  for (int round = 0; round < 30; ++round) CHECK(dot(ones(), ones(), farAway) == 500 * size);
}
