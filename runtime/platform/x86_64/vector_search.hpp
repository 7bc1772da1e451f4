// Searches through a cache line at a time.
#pragma once

#include <emmintrin.h>

#include <cstdint>

#include "base/address.hpp"
#include "base/bits.hpp"

namespace gleaner::platform {

inline constexpr std::size_t lineSize = 64;

// A bit for each of 64 aligned bytes that has either value. Other threads may be writing them.
[[gnu::always_inline]] inline Bits findBytes(const void* bytes, std::uint8_t first, std::uint8_t second) {
  const __m128i firsts = _mm_set1_epi8(static_cast<char>(first)), seconds = _mm_set1_epi8(static_cast<char>(second));
  Bits found = 0;
  for (std::size_t part = 0; part < bitsPerWord / sizeof(__m128i); ++part) {
    const __m128i values = _mm_load_si128(static_cast<const __m128i*>(bytes) + part);
    const __m128i equal = _mm_or_si128(_mm_cmpeq_epi8(values, firsts), _mm_cmpeq_epi8(values, seconds));
    found |= static_cast<Bits>(_mm_movemask_epi8(equal)) << part * sizeof(__m128i);
  }
  return found;
}

// False only if no word of a line, without its top 16 bits, is in `range`. It compares just bits 32 to 47.
[[gnu::always_inline]] inline bool mayPointInto(Address line, Range range) {
  const __m128i least = _mm_set1_epi16(static_cast<short>(range.begin >> 32));
  const __m128i width = _mm_set1_epi16(static_cast<short>(((range.end - 1) >> 32) - (range.begin >> 32)));
  __m128i near = _mm_setzero_si128();
  for (std::size_t part = 0; part < lineSize / sizeof(__m128i); ++part) {
    const __m128i distance = _mm_sub_epi16(_mm_loadu_si128(pointerTo<const __m128i>(line) + part), least);
    near = _mm_or_si128(near, _mm_cmpeq_epi16(_mm_subs_epu16(distance, width), _mm_setzero_si128()));
  }
  constexpr int thirdQuarters = 0x3030;
  return (_mm_movemask_epi8(near) & thirdQuarters) != 0;
}

} // namespace gleaner::platform
