// The searches at the heart of marking and sweeping. Other threads may be writing whatever they read. A function that
// lists returns the end of its list, and may write `listSlack` items past that.
#pragma once

#include <emmintrin.h>

#include <cstdint>

#include "base/address.hpp"
#include "base/bits.hpp"
#include "gleaner/abi/entry_points.hpp"

namespace gleaner::platform {

inline constexpr std::size_t lineSize = 64, wordsPerLine = lineSize / wordSize;
inline constexpr std::size_t listSlack = 32;

using abi::addressBits;

struct EitherByte {
  std::uint8_t first, second;
};

// What an address in some range has in its top byte, and in the one below that.
struct AddressBytes {
  static constexpr std::size_t top = addressBits / 8;

  explicit AddressBytes(Range range)
      : tops{byteOf(range.begin, top), byteOf(range.end - 1, top)}, leastBelow(byteOf(range.begin, top - 1)),
        spreadBelow(std::min<Address>(((range.end - 1) >> 32) - (range.begin >> 32), UINT8_MAX)) {}

  static std::uint8_t byteOf(Address address, std::size_t index) { return address >> index * 8 & UINT8_MAX; }

  EitherByte tops;
  std::uint8_t leastBelow, spreadBelow;
};

// Evenly spaced cells, and a byte for each that is `stride` from the next one's. A line past the last must be readable.
struct LabelledCells {
  Address first;
  std::size_t size, count;
  const void* labels;
  std::size_t stride;
};

// SSE2, which every x86-64 has.
struct NarrowVectors {
  static constexpr std::size_t size = sizeof(__m128i);

  // A bit for each of a line's worth of bytes that has either value.
  static Bits findBytes(const void* line, EitherByte wanted) { return findInLine(addressOf(line), wanted, allBits); }

  // A bit for each byte of a line that may be the top one of such an address. An aligned word may have a tag there.
  static Bits findTops(Address line, AddressBytes bytes) { return findInLine(line, bytes.tops, ~bitAt(addressBits)); }

  // Those bits for all the given words from `first` on, and perhaps their neighbours, laid over each other.
  static Bits findTopsInWords(Address first, Bits words, AddressBytes bytes) {
    Bits found = 0;
    for (; words; first += size, words >>= size / wordSize) found |= findInVector(first, bytes.tops, allBits);
    return found;
  }

  // Lists the positions of the set bits, counting from `first`.
  static std::uint16_t* listBits(Bits bits, std::uint16_t first, std::uint16_t* out) {
    constexpr std::size_t group = 4; // The exact number is too unpredictable to branch on.
    std::uint16_t* const end = out + std::popcount(bits);
    while (out < end)
      for (std::size_t index = 0; index < group; ++index, bits &= bits - 1)
        *out++ = static_cast<std::uint16_t>(first + std::countr_zero(bits | bitAt(bitsPerWord - 1)));
    return end;
  }

  // Of the given words from `first` on, lists the offsets in `range` of those that point there without their tags.
  [[clang::no_sanitize("thread")]] static std::size_t* listOffsets(Address first, Bits words, Range range,
                                                                   std::size_t* out) {
    for (; words; words &= words - 1) {
      const Address word = pointerTo<const volatile Address>(first)[std::countr_zero(words)];
      const std::size_t offset = (word & lowBits(addressBits)) - range.begin;
      *out = offset;
      out += __builtin_unpredictable(offset < range.size()) ? 1 : 0;
    }
    return out;
  }

  // Lists the cells whose labels have either value, or else those with neither.
  template <bool HasEither>
  [[clang::no_sanitize("thread")]] static Address* listCells(LabelledCells cells, EitherByte wanted, Address* out) {
    const auto* label = static_cast<const volatile std::uint8_t*>(cells.labels);
#pragma clang loop unroll_count(4)
    for (; cells.count > 0; --cells.count, cells.first += cells.size, label += cells.stride) {
      const std::uint8_t value = *label;
      *out = cells.first;
      out += ((value == wanted.first) | (value == wanted.second)) == HasEither ? 1 : 0;
    }
    return out;
  }

private:
  static Bits findInLine(Address line, EitherByte wanted, std::uint64_t counted) {
    Bits found = 0;
    for (std::size_t offset = 0; offset < lineSize; offset += size)
      found |= findInVector(line + offset, wanted, counted) << offset;
    return found;
  }

  [[clang::no_sanitize("thread")]] static Bits findInVector(Address at, EitherByte wanted, std::uint64_t counted) {
    const __m128i values =
        _mm_and_si128(_mm_loadu_si128(pointerTo<__m128i_u>(at)), _mm_set1_epi64x(static_cast<long long>(counted)));
    return static_cast<unsigned>(
        _mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(values, _mm_set1_epi8(static_cast<char>(wanted.first))),
                                       _mm_cmpeq_epi8(values, _mm_set1_epi8(static_cast<char>(wanted.second))))));
  }
};

} // namespace gleaner::platform
