// The searches at the heart of marking and sweeping, for two widths of vector. Other threads may be writing whatever
// they read. A function that lists returns the end of its list, and may write `listSlack` items past that.
#pragma once

#include <immintrin.h>

#include <array>
#include <cstdint>
#include <numeric>

#include "base/address.hpp"
#include "base/bits.hpp"

#define GLEANER_RACY clang::no_sanitize("thread")
#define GLEANER_WIDE gnu::target("arch=x86-64-v4,avx512vbmi2")

namespace gleaner::platform {

inline constexpr std::size_t lineSize = 64, wordsPerLine = lineSize / wordSize;
inline constexpr std::size_t listSlack = 32;

// A user address has this many bits. Programs keep tags in those above.
inline constexpr unsigned addressBits = 47;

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

// Evenly spaced cells, and a byte for each that is `stride` from the next one's.
struct LabelledCells {
  Address first;
  std::size_t size, count;
  const void* labels;
  std::size_t stride;
};

// SSE2, which every x86-64 has.
struct NarrowVectors {
  static constexpr std::size_t size = sizeof(__m128i);

  // A bit for each byte of a line that has either value.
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
  [[GLEANER_RACY]] static std::size_t* listOffsets(Address first, Bits words, Range range, std::size_t* out) {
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
  [[GLEANER_RACY]] static Address* listCells(LabelledCells cells, EitherByte wanted, Address* out) {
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

  [[GLEANER_RACY]] static Bits findInVector(Address at, EitherByte wanted, std::uint64_t counted) {
    const __m128i values =
        _mm_and_si128(_mm_load_si128(pointerTo<__m128i>(at)), _mm_set1_epi64x(static_cast<long long>(counted)));
    return static_cast<unsigned>(
        _mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(values, _mm_set1_epi8(static_cast<char>(wanted.first))),
                                       _mm_cmpeq_epi8(values, _mm_set1_epi8(static_cast<char>(wanted.second))))));
  }
};

// The same with AVX-512, which takes a line at a time and has no branch that follows the data.
struct WideVectors {
  static constexpr std::size_t size = lineSize;

  static bool isUsable();

  [[GLEANER_WIDE, GLEANER_RACY]] static Bits findTops(Address line, AddressBytes bytes) {
    const __m512i values = _mm512_load_si512(pointerTo(line));
    return findIn(values & splat(~bitAt(addressBits)), bytes.tops) & (findBelow(values, bytes) << 1 | 1);
  }

  [[GLEANER_WIDE]] static std::uint16_t* listBits(Bits bits, std::uint16_t first, std::uint16_t* out) {
    constexpr std::size_t half = bitsPerWord / 2;
    static constexpr auto counting = [] {
      std::array<std::uint16_t, bitsPerWord> positions{};
      std::iota(positions.begin(), positions.end(), 0);
      return positions;
    }();
    for (std::size_t from = 0; from < bitsPerWord; from += half, bits >>= half) {
      const __m512i positions =
          _mm512_add_epi16(_mm512_loadu_si512(&counting[from]), _mm512_set1_epi16(static_cast<short>(first)));
      _mm512_storeu_si512(out, _mm512_maskz_compress_epi16(static_cast<__mmask32>(bits), positions));
      out += std::popcount(bits & lowBits(half));
    }
    return out;
  }

  [[GLEANER_WIDE, GLEANER_RACY]] static Bits findTopsInWords(Address first, Bits words, AddressBytes bytes) {
    Bits found = 0;
    avoidNextLine(first, words);
    do {
      const __m512i values = _mm512_maskz_loadu_epi64(static_cast<__mmask8>(words), pointerTo(first));
      // What is below the first byte of a word may be in one that is left out.
      found |= findIn(values, bytes.tops) & (findBelow(values, bytes) << 1 | allBits / UINT8_MAX);
    } while (first += size, words >>= wordsPerLine);
    return found;
  }

  [[GLEANER_WIDE, GLEANER_RACY]] static std::size_t* listOffsets(Address first, Bits words, Range range,
                                                                 std::size_t* out) {
    avoidNextLine(first, words);
    do {
      const __m512i values = _mm512_maskz_loadu_epi64(static_cast<__mmask8>(words), pointerTo(first));
      const __m512i offsets = (values & splat(lowBits(addressBits))) - splat(range.begin);
      out = append(offsets, _mm512_cmplt_epu64_mask(offsets, splat(range.size())), out);
    } while (first += size, words >>= wordsPerLine);
    return out;
  }

  template <bool HasEither>
  [[GLEANER_WIDE, GLEANER_RACY]] static Address* listCells(LabelledCells cells, EitherByte wanted, Address* out) {
    const std::size_t perLoad = divideUp(size, cells.stride);
    Bits positions = 1;
    for (std::size_t shift = cells.stride; shift < size; shift *= 2) positions |= positions << shift;
    const __m512i steps = __m512i{0, 1, 2, 3, 4, 5, 6, 7} * splat(cells.size);
    for (std::size_t done = 0; done < cells.count; done += perLoad) {
      __builtin_prefetch(pointerTo(addressOf(cells.labels) + done * cells.stride + 1024));
      const Bits present = _pdep_u64(lowBits(cells.count - done), positions);
      const Bits found =
          findIn(_mm512_maskz_loadu_epi8(present, pointerTo(addressOf(cells.labels) + done * cells.stride)), wanted);
      Bits listed = _pext_u64(HasEither ? found : ~found, present);
      __m512i addresses = splat(cells.first + done * cells.size) + steps;
      for (std::size_t index = 0; index < perLoad; index += wordsPerLine, listed >>= wordsPerLine) {
        out = append(addresses, static_cast<__mmask8>(listed), out);
        addresses += splat(wordsPerLine * cells.size);
      }
    }
    return out;
  }

private:
  // A load waits for all its lines, even one that its mask leaves out.
  [[GLEANER_WIDE]] static void avoidNextLine(Address& first, Bits& words) {
    const std::size_t bytes = std::bit_width(words) * wordSize;
    const std::size_t spare = -bytes % lineSize, toLineEnd = -(first + bytes) % lineSize;
    const std::size_t excess = spare - std::min(spare, toLineEnd);
    first -= excess;
    words <<= excess / wordSize;
  }

  [[GLEANER_WIDE]] static __m512i splat(std::uint64_t word) { return _mm512_set1_epi64(static_cast<long long>(word)); }

  [[GLEANER_WIDE]] static Bits findIn(__m512i values, EitherByte wanted) {
    return _mm512_cmpeq_epi8_mask(values, _mm512_set1_epi8(static_cast<char>(wanted.first))) |
           _mm512_cmpeq_epi8_mask(values, _mm512_set1_epi8(static_cast<char>(wanted.second)));
  }

  [[GLEANER_WIDE]] static Bits findBelow(__m512i values, AddressBytes bytes) {
    return _mm512_cmple_epu8_mask(_mm512_sub_epi8(values, _mm512_set1_epi8(static_cast<char>(bytes.leastBelow))),
                                  _mm512_set1_epi8(static_cast<char>(bytes.spreadBelow)));
  }

  // Compressing straight into memory is far slower on some processors.
  [[GLEANER_WIDE]] static std::uint64_t* append(__m512i values, __mmask8 chosen, std::uint64_t* out) {
    _mm512_storeu_si512(out, _mm512_maskz_compress_epi64(chosen, values));
    return out + std::popcount(chosen);
  }
};

extern bool usesWideVectors;

template <class Body> [[GLEANER_WIDE]] auto withWideVectors(Body body) { return body(WideVectors()); }

// Calls body(vectors) with the best kind. Only what is inlined into `body`, and that itself, is compiled for them.
template <class Body> [[gnu::always_inline]] inline auto withVectors(Body body) {
  return usesWideVectors ? withWideVectors(body) : body(NarrowVectors());
}

} // namespace gleaner::platform
