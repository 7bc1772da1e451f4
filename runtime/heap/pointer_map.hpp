// A descriptor, expanded into a bit for each word. Any part of an object can then be scanned on its own, with no
// recursion.
#pragma once

#include <algorithm>
#include <string_view>

#include "base/bits.hpp"
#include "base/function_ref.hpp"
#include "gleaner/abi/descriptor.hpp"
#include "heap/sieve.hpp"
#include "platform/arena.hpp"

namespace gleaner::heap {

// Aborts if the text is malformed.
abi::Descriptor parseDescriptor(std::string_view text);

// A word's bit is set if a pointer's top byte may be in it. Two fields cannot have their top bytes in one word, so
// that is exact even for a packed type.
class PointerMap {
public:
  constexpr PointerMap() = default;

  // `isWidened` says which numbers count as bytes. Returns false if memory runs out.
  [[nodiscard]] bool expand(const abi::Descriptor& descriptor, FunctionRef<bool(abi::Key)> isWidened,
                            platform::Arena& arena);

  bool isEmpty() const { return period_ == 0; }

  // Whether a pointer may lie across two words.
  bool isUnaligned() const { return isUnaligned_; }

  static constexpr bool fitsOneWord(std::size_t cellSize) { return cellSize <= bitsPerWord * wordSize; }
  Bits wordsOf(std::size_t cellSize) const { return firstWords_ & lowBits(divideUp(usedBytes(cellSize), wordSize)); }

  // Whether a pointer may begin at this offset in a cell.
  bool admits(std::size_t offset, std::size_t cellSize) const {
    if (isEmpty() || offset < cookie_ || offset + wordSize > usedBytes(cellSize)) return false;
    return (isUnaligned_ || offset % wordSize == 0) && hasWord((offset - cookie_ + Sieve::topByte) / wordSize);
  }

  // Calls visit(address) for each word of `cell` that overlaps `part` and may be a pointer into the heap. Reads nothing
  // outside `readable`.
  template <class Visit>
  [[gnu::always_inline]] void forEachCandidate(Range cell, Range part, Range readable, Sieve sieve,
                                               Visit&& visit) const {
    if (isEmpty()) return;
    const Address first = cell.begin + cookie_;
    const Range bounds = readable.within({first, cell.begin + usedBytes(cell.size())});
    if (isDense_) {
      sieve.forEach(bounds, part, isUnaligned_ ? Sieve::anywhere : Sieve::aligned, visit);
    } else if (isUnaligned_) {
      sieve.forEach(bounds, part, Sieve::anywhere, [&] [[gnu::always_inline]] (Address at) {
        if (hasWord((at - first + Sieve::topByte) / wordSize)) visit(at);
      });
    } else {
      const Range words = bounds.within(part);
      Address at = words.begin;
      for (std::size_t phase = (at - first) / wordSize % period_; at < words.end;) {
        const std::size_t count =
            std::min({bitsPerWord - phase % bitsPerWord, period_ - phase, divideUp(words.end - at, wordSize)});
        const Bits bits = bits_[phase / bitsPerWord] >> phase % bitsPerWord & lowBits(count);
        visitWords(visit, at, bits);
        at += count * wordSize;
        phase = phase + count == period_ ? 0 : phase + count;
      }
    }
  }

private:
  // The rest of the cell is too short for an element, and is never initialised.
  std::size_t usedBytes(std::size_t cellSize) const {
    return cellSize < cookie_ ? 0 : cookie_ + roundDown(cellSize - cookie_, elementSize_);
  }

  bool hasWord(std::size_t word) const {
    return isDense_ || (bits_[word % period_ / bitsPerWord] & bitAt(word % period_)) != 0;
  }

  std::size_t elementSize_ = 1, cookie_ = 0;
  std::size_t period_ = 0; // Words until the pattern repeats.
  const Bits* bits_ = nullptr;
  Bits firstWords_ = 0;
  bool isDense_ = false; // Every word, so `bits_` is not needed.
  bool isUnaligned_ = false;
};

} // namespace gleaner::heap
