// A descriptor, expanded into a bit for each place where a pointer may begin. Any part of an object can then be
// scanned on its own, with no recursion.
#pragma once

#include <algorithm>
#include <string_view>

#include "base/address.hpp"
#include "base/bits.hpp"
#include "gleaner/abi/descriptor.hpp"
#include "platform/arena.hpp"

namespace gleaner::heap {

// Aborts if the text is malformed.
abi::Descriptor parseDescriptor(std::string_view text);

class PointerMap {
public:
  constexpr PointerMap() = default;

  static constexpr PointerMap everyWord() {
    PointerMap map;
    map.period_ = bitsPerWord;
    map.firstWords_ = allBits;
    map.isDense_ = true;
    return map;
  }

  // Returns false if memory runs out. Aborts if the descriptor is malformed.
  [[nodiscard]] bool expand(const abi::Descriptor& descriptor, platform::Arena& arena);

  bool isEmpty() const { return period_ == 0; }

  // Whether every word of elementsIn() may be a pointer.
  bool isDense() const { return isDense_; }
  Range elementsIn(Range cell) const { return {cell.begin + cookie_, cell.begin + usedBytes(cell.size())}; }

  // Whether wordsOf() can describe a cell of this size.
  bool fitsOneWord(std::size_t cellSize) const {
    return isEmpty() || (unit_ == wordSize && cellSize <= bitsPerWord * wordSize);
  }
  Bits wordsOf(std::size_t cellSize) const { return firstWords_ & lowBits(usedBytes(cellSize) / wordSize); }

  // Calls visit(address) for each possible pointer of `cell` that overlaps `part`.
  template <class Visit> [[gnu::always_inline]] void forEachWord(Range cell, Range part, Visit&& visit) const {
    if (isEmpty()) return;
    const Range elements = elementsIn(cell);
    const Address first = elements.begin, last = elements.end - wordSize;
    Address at = roundDown(std::max(first, part.begin - (wordSize - unit_)), unit_);
    const Address end = std::min(last + 1, part.end);
    if (isDense_) {
      for (; at < end; at += wordSize) visit(at);
      return;
    }
    for (std::size_t phase = (at - first) / unit_ % period_; at < end;) {
      const std::size_t count =
          std::min({bitsPerWord - phase % bitsPerWord, period_ - phase, divideUp(end - at, unit_)});
      const Bits bits = bits_[phase / bitsPerWord] >> phase % bitsPerWord & lowBits(count);
      forEachBit(bits, [&](std::size_t bit) { visit(at + bit * unit_); });
      at += count * unit_;
      phase = phase + count == period_ ? 0 : phase + count;
    }
  }

private:
  // The rest of the cell is too short for an element, and is never initialised.
  std::size_t usedBytes(std::size_t cellSize) const {
    return cellSize < cookie_ ? 0 : cookie_ + roundDown(cellSize - cookie_, elementSize_);
  }

  std::size_t elementSize_ = 1, cookie_ = 0;
  std::size_t unit_ = wordSize; // Bytes for each bit: 1 if any pointer is unaligned.
  std::size_t period_ = 0;      // Bits until the pattern repeats.
  const Bits* bits_ = nullptr;
  Bits firstWords_ = 0;
  bool isDense_ = false; // Every word, so `bits_` is not needed.
};

} // namespace gleaner::heap
