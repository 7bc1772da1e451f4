// An array that only a loop still uses stays, however the optimiser addresses it.
// RUN: %gxx -O3 -march=native %s -o %t && %each-mode %t
// RUN: %gxx -O3 -DCONTROL %s -o %t && not env GLEANER_STRESS=100000 %t 2>&1 | grep 'failed: .*intact'
#include <gleaner/gc.hpp>

#include <thread>

#include "case.h"

constexpr long size = 12'000;

OPAQUE static long* ones() {
  auto* numbers = new long[size];
  for (long i = 0; i < size; ++i) numbers[i] = 1;
  return reinterpret_cast<long*>(AS_HELD(reinterpret_cast<Item*>(numbers)));
}

#ifdef CONTROL
#define AT(array, index) (*static_cast<long*>(disguise(&array[index])))
#else
#define AT(array, index) array[index]
#endif

// The compiler takes the first index out of the loop, and with it the base out of the array.
OPAQUE static long sumFrom(const long* numbers, long first) {
  long sum = 0;
  for (long i = first; i < first + size; ++i) {
    if (i % 4000 == 0) churn();
    sum += AT(numbers, i - first);
  }
  return sum;
}

OPAQUE static long dot(const long* left, const long* right, long offset) {
  long sum = 0;
  for (long round = 0; round < 500; ++round)
    for (long i = offset + size; i-- > offset;) sum += AT(left, i - offset) * AT(right, offset + size - 1 - i);
  return sum;
}

int main() {
  const volatile long farAway = 1'000'000'000;
  const bool intact = sumFrom(ones(), farAway) == size;
  CHECK(intact);
  const std::jthread collector([](const std::stop_token& stop) {
    while (!stop.stop_requested()) gc::collect();
  });
  for (int round = 0; round < 30; ++round) CHECK(dot(ones(), ones(), farAway) == 500 * size);
}
