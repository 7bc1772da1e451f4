// Sets of 64 things, held in one word.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace gleaner {

using Bits = std::uint64_t;
inline constexpr std::size_t bitsPerWord = 64;
inline constexpr Bits allBits = ~Bits{0};

constexpr Bits bitAt(std::size_t index) { return Bits{1} << index % bitsPerWord; }
constexpr Bits lowBits(std::size_t count) { return count >= bitsPerWord ? allBits : bitAt(count) - 1; }

struct BitRun {
  std::size_t begin, end;
};

// Removes the lowest run of set bits. There must be one.
constexpr BitRun takeLowestRun(Bits& bits) {
  const Bits carried = bits + (bits & -bits);
  const BitRun run{static_cast<std::size_t>(std::countr_zero(bits)),
                   static_cast<std::size_t>(std::countr_zero(carried))};
  bits &= carried;
  return run;
}

// The positions at which `length` set bits in a row begin.
constexpr Bits runStarts(Bits bits, std::size_t length) {
  for (std::size_t found = 1; found < length;) {
    const std::size_t step = found < length - found ? found : length - found;
    bits &= bits >> step;
    found += step;
  }
  return bits;
}

template <class Visit> [[gnu::always_inline]] inline void forEachBit(Bits bits, Visit&& visit) {
  for (; bits; bits &= bits - 1) visit(static_cast<std::size_t>(std::countr_zero(bits)));
}

} // namespace gleaner
