// Searches through a cache line at a time.
#pragma once

#include <emmintrin.h>

#include <cstdint>

#include "base/bits.hpp"

namespace gleaner::platform {

inline constexpr std::size_t lineSize = 64;

inline constexpr std::size_t vectorSize = sizeof(__m128i);

// A bit for each of 16 aligned bytes that has either value, in the `counted` bits of its word. Other threads may be
// writing them.
[[clang::no_sanitize("thread")]] inline Bits findBytesInVector(const void* bytes, std::uint8_t first,
                                                               std::uint8_t second, std::uint64_t counted = allBits) {
  const __m128i firsts = _mm_set1_epi8(static_cast<char>(first)), seconds = _mm_set1_epi8(static_cast<char>(second));
  const __m128i values = _mm_and_si128(_mm_load_si128(static_cast<const __m128i*>(bytes)),
                                       _mm_set1_epi64x(static_cast<long long>(counted)));
  return static_cast<unsigned>(
      _mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(values, firsts), _mm_cmpeq_epi8(values, seconds))));
}

// The same for a line.
inline Bits findBytes(const void* bytes, std::uint8_t first, std::uint8_t second, std::uint64_t counted = allBits) {
  Bits found = 0;
  for (std::size_t offset = 0; offset < lineSize; offset += vectorSize)
    found |= findBytesInVector(static_cast<const char*>(bytes) + offset, first, second, counted) << offset;
  return found;
}

} // namespace gleaner::platform
