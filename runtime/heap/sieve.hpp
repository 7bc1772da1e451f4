// Finds what may be a pointer into the heap, at any alignment, a cache line at a time.
//
// The heap is at most 2^40 bytes, so the top byte of an address in it has one of two values. Searching for that
// byte passes over nearly all text, numbers and zeroes.
#pragma once

#include "base/address.hpp"
#include "base/bits.hpp"
#include "gleaner/abi/entry_points.hpp"
#include "heap/space.hpp"
#include "platform/cpu.hpp"

namespace gleaner::heap {

// Tags in a word's top bits make no difference to what it keeps alive.
inline Address withoutTag(Address word) { return word & lowBits(platform::addressBits); }

// The program may be writing the word. If so, its page counts as written, and is scanned again.
template <class Word = Address> [[clang::no_sanitize("thread")]] inline Address readWord(Address address) {
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Word word;
  };
  return pointerTo<const volatile Unaligned>(address)->word;
}

// A visitor of candidates is called with the address of each. One that names the `Vectors` to search with takes the
// aligned ones in groups instead, through addWords(first, words).
template <class Visitor> auto vectorsOf() {
  if constexpr (requires { typename Visitor::Vectors; })
    return typename Visitor::Vectors();
  else
    return platform::NarrowVectors();
}
template <class Visitor> using VectorsOf = decltype(vectorsOf<std::remove_reference_t<Visitor>>());

template <class Visitor> [[gnu::always_inline]] inline void visitWords(Visitor& visit, Address first, Bits words) {
  if constexpr (requires { typename Visitor::Vectors; })
    visit.addWords(first, words);
  else
    forEachBit(words, [&] [[gnu::always_inline]] (std::size_t word) { visit(first + word * wordSize); });
}

class Sieve {
public:
  static constexpr std::size_t topByte = platform::AddressBytes::top; // Its offset in a word.
  static constexpr std::size_t largestHeap = std::size_t{1} << topByte * 8;

  // The lowest bit of a tag shares the top byte. Only an aligned word may use it, or every -1 would be many candidates.
  static constexpr Address topTagBit = bitAt(platform::addressBits);

  // The positions in a line at which to look for that byte.
  static constexpr Bits anywhere = allBits, aligned = allBits / 0xff << topByte;

  // Given the space, it leaves out the words that only point there by chance.
  explicit Sieve(Range heap, const Space* space = nullptr) : bytes_(heap), space_(space) {}

  // Each megabyte of compressed or encrypted data has a word that points, but for its tag, into any 200 MB, so buffers
  // of it would keep each other for good. Those that point near the start of a cell are too rare for that, and count.
  static bool isChance(const Space& space, Address at);

  // Where an address has its top byte again two bytes lower, pointers to 64 KB of objects, read two bytes off, look
  // like pointers all over the heap. That comes round every 4 GB: this base is at least 2 GB from the next such place.
  static Address withoutEcho(Address base) {
    const std::uint8_t stepsToEcho =
        platform::AddressBytes::byteOf(base, topByte) - platform::AddressBytes::byteOf(base, topByte - 2);
    return stepsToEcho < 128 ? base - 2 * gib : base;
  }

  // Where the top bytes are of the words that lie within `bounds` and overlap `part`.
  static Range topBytesOf(Range bounds, Range part) {
    return {std::max(bounds.begin + topByte, part.begin - bytesAfter),
            std::min(bounds.end - bytesAfter, part.end + topByte)};
  }

  // A bit for each byte of a line that may be a top byte.
  template <class Vectors> [[gnu::always_inline]] Bits findIn(Address line) const {
    return Vectors::findTops(line, bytes_);
  }

  // Gives `visit` the candidates that lie within `bounds` and overlap `part`. Reads only lines that overlap `bounds`,
  // so it cannot stray onto another page.
  template <class Visitor>
  [[gnu::always_inline]] void forEach(Range bounds, Range part, Bits positions, Visitor&& visit) const {
    const Range search = topBytesOf(bounds, part);
    if (search.empty()) return;
    Bits wanted = positions & allBits << search.begin % platform::lineSize;
    for (Address line = roundDown(search.begin, platform::lineSize); line < search.end;
         line += platform::lineSize, wanted = positions) {
      Bits bytes = findIn<VectorsOf<Visitor>>(line) & wanted & lowBits(search.end - line);
      if (bytes && space_) bytes = withoutChances(line, bytes);
      if (!bytes) continue;
      // The product moves one bit of each byte into the top byte.
      visitWords(visit, line, (bytes & aligned) / bitAt(topByte) * 0x0102'0408'1020'4080 >> 56);
      forEachBit(bytes & ~aligned, [&] [[gnu::always_inline]] (std::size_t byte) { visit(line + byte - topByte); });
    }
  }

  template <class Visitor> [[gnu::always_inline]] void forEach(Range range, Visitor&& visit) const {
    if (!range.empty()) forEach(range, range, anywhere, visit);
  }

  // Calls visit(value) for the given words of a cell, and if it is `unaligned`, for the candidates with their top bytes
  // in those. Words that are scanned in that way may go to visitDense(first, words) all at once.
  template <class Vectors, class Visit, class VisitDense>
  [[gnu::always_inline]] void forEachValue(Address cell, Bits words, bool unaligned, Visit&& visit,
                                           VisitDense&& visitDense) const {
    if (!unaligned) return forEachValueIn(cell, words, visit);
    Bits positions = anywhere;
    // In a few vectors, taking every word is quicker than choosing, and the search nearly always finds nothing else.
    if (words <= lowBits(Vectors::size)) {
      visitDense(cell, words);
      positions = ~aligned;
      if (!(Vectors::findTopsInWords(cell, words, bytes_) & positions)) [[likely]]
        return;
    }
    const Range bounds{cell, cell + std::bit_width(words) * wordSize + bytesAfter};
    forEach(bounds, bounds, positions, [&] [[gnu::always_inline]] (Address at) {
      // A whole word could reach past the cell.
      if (words >> (at + topByte - cell) / wordSize & 1)
        visit(readWord<std::uint32_t>(at) | readWord<std::uint16_t>(at + 4) << 32);
    });
  }

  template <class Visit>
  [[gnu::always_inline]] void forEachValue(Address cell, Bits words, bool unaligned, Visit&& visit) const {
    forEachValue<platform::NarrowVectors>(
        cell, words, unaligned, visit,
        [&] [[gnu::always_inline]] (Address first, Bits dense) { forEachValueIn(first, dense, visit); });
  }

private:
  template <class Visit> [[gnu::always_inline]] static void forEachValueIn(Address first, Bits words, Visit& visit) {
    forEachBit(words, [&] [[gnu::always_inline]] (std::size_t word) { visit(readWord(first + word * wordSize)); });
  }

  [[gnu::always_inline]] Bits withoutChances(Address line, Bits bytes) const {
    const Bits zeroes = platform::NarrowVectors::findBytes(pointerTo(line), {0, 0});
    forEachBit(bytes & ~(zeroes >> 1 & zeroes >> 2), [&](std::size_t byte) {
      if (isChance(*space_, line + byte - topByte)) bytes &= ~bitAt(byte);
    });
    return bytes;
  }

  static constexpr std::size_t bytesAfter = wordSize - 1 - topByte;

  platform::AddressBytes bytes_;
  const Space* space_;
};

} // namespace gleaner::heap
