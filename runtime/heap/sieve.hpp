// Finds what may be a pointer into the heap, at any alignment, a cache line at a time.
//
// The heap is at most 2^40 bytes, so the top byte of an address in it has one of two values. Searching for that
// byte passes over nearly all text, numbers and zeroes.
#pragma once

#include "base/address.hpp"
#include "base/bits.hpp"
#include "gleaner/abi/entry_points.hpp"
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

class Sieve {
public:
  static constexpr std::size_t topByte = platform::addressBits / 8; // Its offset in a word.
  static constexpr std::size_t largestHeap = std::size_t{1} << topByte * 8;
  static_assert(topByte * 8 == abi::heapBits && platform::addressBits == abi::addressBits);

  // The lowest bit of a tag shares the top byte. Only an aligned word may use it, or every -1 would be many candidates.
  static constexpr Address topTagBit = bitAt(platform::addressBits);

  // The positions in a line at which to look for that byte.
  static constexpr Bits anywhere = allBits, aligned = allBits / 0xff << topByte;

  explicit Sieve(Range heap) : first_(topByteOf(heap.begin)), last_(topByteOf(heap.end - 1)) {}

  // Where an address has its top byte again two bytes lower, pointers to 64 KB of objects, read two bytes off, look
  // like pointers all over the heap. That comes round every 4 GB: this base is at least 2 GB from the next such place.
  static Address withoutEcho(Address base) {
    const std::uint8_t stepsToEcho = topByteOf(base) - topByteOf(base << 16);
    return stepsToEcho < 128 ? base - 2 * gib : base;
  }

  // Where the top bytes are of the words that lie within `bounds` and overlap `part`.
  static Range topBytesOf(Range bounds, Range part) {
    return {std::max(bounds.begin + topByte, part.begin - bytesAfter),
            std::min(bounds.end - bytesAfter, part.end + topByte)};
  }

  // A bit for each byte of a line that may be a top byte.
  [[gnu::always_inline]] Bits findIn(Address line) const {
    return platform::findBytes(pointerTo(line), first_, last_, ~topTagBit);
  }

  // Calls visit(address) for the candidates that lie within `bounds` and overlap `part`. Reads only lines that
  // overlap `bounds`, so it cannot stray onto another page.
  template <class Visit>
  [[gnu::always_inline]] void forEach(Range bounds, Range part, Bits positions, Visit&& visit) const {
    const Range search = topBytesOf(bounds, part);
    if (search.empty()) return;
    Bits wanted = positions & allBits << search.begin % platform::lineSize;
    for (Address line = roundDown(search.begin, platform::lineSize); line < search.end;
         line += platform::lineSize, wanted = positions)
      forEachBit(findIn(line) & wanted & lowBits(search.end - line),
                 [&](std::size_t byte) __attribute__((always_inline)) { visit(line + byte - topByte); });
  }

  template <class Visit> [[gnu::always_inline]] void forEach(Range range, Visit&& visit) const {
    if (!range.empty()) forEach(range, range, anywhere, visit);
  }

  // Calls visit(value) for the candidates whose top bytes are in the given words of a cell, and perhaps other words.
  template <class Visit> [[gnu::always_inline]] void forEachValue(Address cell, Bits words, Visit&& visit) const {
    // In a small cell, taking every word is quicker than choosing, and the search nearly always finds nothing else.
    Bits positions = anywhere;
    if (words <= lowBits(mostTakenWords)) {
      Bits found = 0, rest = words;
      for (Address at = cell; rest; at += platform::vectorSize, rest >>= 2) {
        found |= platform::findBytesInVector(pointerTo(at), first_, last_);
        visit(readWord(at) & -(rest & 1));
        visit(readWord(at + wordSize) & -(rest >> 1 & 1));
      }
      positions = ~aligned;
      if (!(found & positions)) [[likely]]
        return;
    }
    const Range bounds{cell, cell + std::bit_width(words) * wordSize + bytesAfter};
    forEach(bounds, bounds, positions, [&](Address at) __attribute__((always_inline)) {
      // A whole word could reach past the cell.
      if (words >> (at + topByte - cell) / wordSize & 1)
        visit(readWord<std::uint32_t>(at) | readWord<std::uint16_t>(at + 4) << 32);
    });
  }

private:
  static constexpr std::size_t bytesAfter = wordSize - 1 - topByte;
  static constexpr std::size_t mostTakenWords = 16;

  static std::uint8_t topByteOf(Address address) { return static_cast<std::uint8_t>(address >> topByte * 8); }

  std::uint8_t first_, last_;
};

} // namespace gleaner::heap
