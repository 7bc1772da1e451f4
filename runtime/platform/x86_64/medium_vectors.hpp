// The searches of vectors.hpp with AVX2. They do without pdep and pext, which some processors that have it emulate.
#pragma once

#include <immintrin.h>

#include <array>

#include "platform/cpu.hpp"

#define GLEANER_MEDIUM gnu::target("arch=x86-64-v3")

namespace gleaner::platform {

struct MediumVectors : NarrowVectors {
  static constexpr std::size_t size = sizeof(__m256i);

  [[GLEANER_MEDIUM, clang::no_sanitize("thread")]] static Bits findTops(Address line, AddressBytes bytes) {
    Bits tops = 0, below = 0;
    for (std::size_t offset = 0; offset < lineSize; offset += size) {
      const __m256i values = _mm256_load_si256(pointerTo<__m256i>(line + offset));
      tops |= bitsOf(findIn(values & splat(~bitAt(addressBits)), bytes.tops)) << offset;
      below |= bitsOf(findBelow(values, bytes)) << offset;
    }
    return tops & (below << 1 | 1);
  }

  [[GLEANER_MEDIUM]] static Bits findTopsInWords(Address first, Bits words, AddressBytes bytes) {
    __m256i found{};
    do {
      const __m256i values = load(first, words);
      // What is below the first byte of a word is in another.
      found |= findIn(values, bytes.tops) & (findBelow(values, bytes) << 8 | splat(UINT8_MAX));
    } while (first += size, words >>= wordsPerVector);
    return bitsOf(found);
  }

  [[GLEANER_MEDIUM]] static std::size_t* listOffsets(Address first, Bits words, Range range, std::size_t* out) {
    do {
      const __m256i offsets = (load(first, words) & splat(lowBits(addressBits))) - splat(range.begin);
      out = append(offsets, signsOf(~offsets & (offsets - splat(range.size()))), out);
    } while (first += size, words >>= wordsPerVector);
    return out;
  }

  // Each half of a vector gathers four labels, if they lie that close together.
  template <bool HasEither>
  [[GLEANER_MEDIUM, clang::no_sanitize("thread")]] static Address* listCells(LabelledCells cells, EitherByte wanted,
                                                                             Address* out) {
    constexpr std::size_t perStep = 2 * wordsPerVector;
    if ((wordsPerVector - 1) * cells.stride >= sizeof(__m128i))
      return NarrowVectors::listCells<HasEither>(cells, wanted, out);
    const __m256i places = _mm256_set1_epi32(static_cast<int>(cells.stride << 24));
    const __m256i order = _mm256_mullo_epi32(places, _mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3));
    const __m256i step = splat(wordsPerVector * cells.size);
    __m256i addresses = splat(cells.first) + __m256i{0, 1, 2, 3} * splat(cells.size);
    Address labels = addressOf(cells.labels);
    for (std::size_t done = 0; done < cells.count; done += perStep, labels += perStep * cells.stride) {
      __builtin_prefetch(pointerTo(labels + kib));
      const __m256i values = _mm256_loadu2_m128i(pointerTo<__m128i_u>(labels + wordsPerVector * cells.stride),
                                                 pointerTo<__m128i_u>(labels));
      const unsigned found =
          _mm256_movemask_ps(_mm256_castsi256_ps(findIn(_mm256_shuffle_epi8(values, order), wanted)));
      const unsigned listed = _bzhi_u32(HasEither ? found : ~found, std::min(cells.count - done, perStep));
      out = append(addresses, listed & lowBits(wordsPerVector), out);
      out = append(addresses + step, listed >> wordsPerVector, out);
      addresses += step + step;
    }
    return out;
  }

private:
  static constexpr std::size_t wordsPerVector = size / wordSize;

  [[GLEANER_MEDIUM]] static __m256i splat(std::uint64_t word) {
    return _mm256_set1_epi64x(static_cast<long long>(word));
  }

  [[GLEANER_MEDIUM]] static Bits bitsOf(__m256i bytes) { return static_cast<unsigned>(_mm256_movemask_epi8(bytes)); }
  [[GLEANER_MEDIUM]] static unsigned signsOf(__m256i words) { return _mm256_movemask_pd(_mm256_castsi256_pd(words)); }

  // The other words read as zero, and cannot fault.
  [[GLEANER_MEDIUM, clang::no_sanitize("thread")]] static __m256i load(Address first, Bits words) {
    return _mm256_maskload_epi64(pointerTo<const long long>(first), splat(words) << __m256i{63, 62, 61, 60});
  }

  [[GLEANER_MEDIUM]] static __m256i findIn(__m256i values, EitherByte wanted) {
    return _mm256_cmpeq_epi8(values, _mm256_set1_epi8(static_cast<char>(wanted.first))) |
           _mm256_cmpeq_epi8(values, _mm256_set1_epi8(static_cast<char>(wanted.second)));
  }

  [[GLEANER_MEDIUM]] static __m256i findBelow(__m256i values, AddressBytes bytes) {
    const __m256i above = _mm256_sub_epi8(values, _mm256_set1_epi8(static_cast<char>(bytes.leastBelow)));
    return _mm256_cmpeq_epi8(above, _mm256_min_epu8(above, _mm256_set1_epi8(static_cast<char>(bytes.spreadBelow))));
  }

  [[GLEANER_MEDIUM]] static std::uint64_t* append(__m256i values, unsigned chosen, std::uint64_t* out) {
    // For each choice of words, where their halves come from.
    alignas(size) static constexpr auto orders = [] {
      std::array<std::array<std::uint32_t, 2 * wordsPerVector>, 1 << wordsPerVector> table{};
      for (std::size_t choice = 0; choice < table.size(); ++choice)
        for (std::uint32_t half = 0, count = 0; half < 2 * wordsPerVector; ++half)
          if (choice & bitAt(half / 2)) table[choice][count++] = half;
      return table;
    }();
    const __m256i order = _mm256_load_si256(reinterpret_cast<const __m256i*>(&orders[chosen]));
    _mm256_storeu_si256(reinterpret_cast<__m256i_u*>(out), _mm256_permutevar8x32_epi32(values, order));
    return out + std::popcount(chosen);
  }
};

template <class Body> [[GLEANER_MEDIUM]] auto withMediumVectors(Body body) { return body(MediumVectors()); }

} // namespace gleaner::platform
