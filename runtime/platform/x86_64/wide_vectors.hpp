// The searches of vectors.hpp with AVX-512, which takes a line at a time and has few branches that follow the data.
#pragma once

#include <immintrin.h>

#include <array>
#include <numeric>

#include "platform/cpu.hpp"

#define GLEANER_WIDE gnu::target("arch=x86-64-v4,avx512vbmi2")

namespace gleaner::platform {

struct WideVectors {
  static constexpr std::size_t size = lineSize;

  [[GLEANER_WIDE, clang::no_sanitize("thread")]] static Bits findTops(Address line, AddressBytes bytes) {
    const __m512i values = _mm512_load_si512(pointerTo(line));
    return findIn(values & splat(~bitAt(addressBits)), bytes.tops) & (findBelow(values, bytes) << 1 | 1);
  }

  [[GLEANER_WIDE]] static std::uint16_t* listBits(Bits bits, std::uint16_t first, std::uint16_t* out) {
    // A line seldom has more candidates than words.
    const auto count = static_cast<std::size_t>(std::popcount(bits));
    if (count > wordsPerLine) [[unlikely]]
      return NarrowVectors::listBits(bits, first, out);
    static constexpr auto counting = [] {
      std::array<std::uint8_t, bitsPerWord> positions{};
      std::iota(positions.begin(), positions.end(), 0);
      return positions;
    }();
    const __m512i positions = _mm512_maskz_compress_epi8(bits, _mm512_loadu_si512(counting.data()));
    _mm_storeu_si128(
        reinterpret_cast<__m128i_u*>(out),
        _mm_add_epi16(_mm_cvtepu8_epi16(_mm512_castsi512_si128(positions)), _mm_set1_epi16(static_cast<short>(first))));
    return out + count;
  }

  [[GLEANER_WIDE, clang::no_sanitize("thread")]] static Bits findTopsInWords(Address first, Bits words,
                                                                             AddressBytes bytes) {
    Bits found = 0;
    avoidNextLine(first, words);
    do {
      const __m512i values = _mm512_maskz_loadu_epi64(static_cast<__mmask8>(words), pointerTo(first));
      // What is below the first byte of a word may be in one that is left out.
      found |= findIn(values, bytes.tops) & (findBelow(values, bytes) << 1 | allBits / UINT8_MAX);
    } while (first += size, words >>= wordsPerLine);
    return found;
  }

  [[GLEANER_WIDE, clang::no_sanitize("thread")]] static std::size_t* listOffsets(Address first, Bits words, Range range,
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
  [[GLEANER_WIDE, clang::no_sanitize("thread")]] static Address* listCells(LabelledCells cells, EitherByte wanted,
                                                                           Address* out) {
    const std::size_t perLoad = divideUp(size, cells.stride);
    Bits positions = 1;
    for (std::size_t shift = cells.stride; shift < size; shift *= 2) positions |= positions << shift;
    const __m512i steps = __m512i{0, 1, 2, 3, 4, 5, 6, 7} * splat(cells.size);
    for (std::size_t done = 0; done < cells.count; done += perLoad) {
      const Address labels = addressOf(cells.labels) + done * cells.stride;
      __builtin_prefetch(pointerTo(labels + kib));
      const Bits present = _pdep_u64(lowBits(cells.count - done), positions);
      const Bits found = findIn(_mm512_maskz_loadu_epi8(present, pointerTo(labels)), wanted);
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

template <class Body> [[GLEANER_WIDE]] auto withWideVectors(Body body) { return body(WideVectors()); }

} // namespace gleaner::platform
