// Scans malloc's blocks. Nearly all their pointers lead to other manual cells, which the cover shows at the cost of one
// bit's test, wherever in the cell they point. So this lists a stretch's candidates and then tests them, which leaves
// few branches to mispredict.
#pragma once

#include <array>

#include "heap/sieve.hpp"
#include "heap/space.hpp"

namespace gleaner::collector {

// Calls visit(address) for each word within `bounds` that overlaps `part` and points to an uncovered part of the heap.
// It looks in covered cells only. Or else `bounds` is in one marked cell, and words that point there are left out.
template <bool InCoveredOnly, class Visit>
void forEachUncovered(const heap::Space& space, Range bounds, Range part, Visit visit) {
  using heap::Sieve;
  using platform::lineSize;
  constexpr std::size_t stride = heap::Space::coverStride, granulesPerLine = lineSize / heap::granule, group = 4;
  static constexpr auto bytesOfGranules = [] {
    std::array<Bits, 1 << granulesPerLine> table{};
    for (std::size_t granules = 0; granules < table.size(); ++granules)
      for (std::size_t bit = 0; bit < granulesPerLine; ++bit)
        if (granules & bitAt(bit)) table[granules] |= lowBits(heap::granule) << bit * heap::granule;
    return table;
  }();

  const Sieve sieve(space.range());
  const Range search = Sieve::topBytesOf(bounds, part);
  const Address base = space.base();
  const std::size_t size = space.size();
  std::array<std::uint16_t, stride + group> found;
  for (Address begin = roundDown(search.begin, stride); begin < search.end; begin += stride) {
    const Bits granules = InCoveredOnly ? space.coverAround(begin) : allBits;
    if (!granules) continue;
    const Range here = search.within({begin, begin + stride});
    std::uint16_t* end = found.data();
    Bits wanted = allBits << here.begin % lineSize;
    for (Address line = roundDown(here.begin, lineSize); line < here.end; line += lineSize, wanted = allBits) {
      __builtin_prefetch(pointerTo(line + 2 * stride), 0, 0);
      if (line + lineSize > here.end) wanted &= lowBits(here.end - line);
      Bits bytes = sieve.findIn(line) & wanted &
                   bytesOfGranules[granules >> (line - begin) / heap::granule & lowBits(granulesPerLine)];
      std::uint16_t* out = std::exchange(end, end + std::popcount(bytes));
      while (out < end)
        for (std::size_t index = 0; index < group; ++index, bytes &= bytes - 1)
          *out++ = static_cast<std::uint16_t>(line - begin + std::countr_zero(bytes | bitAt(bitsPerWord - 1)));
    }

    const Address words = begin - Sieve::topByte;
    for (const std::uint16_t byte : std::span(found.data(), end)) {
      const Address word = heap::withoutTag(heap::readWord(words + byte));
      const bool isInHeap = __builtin_unpredictable(word - base < size);
      const bool isElsewhere = InCoveredOnly || word - bounds.begin >= bounds.size();
      if (isInHeap & isElsewhere & !space.isCovered(isInHeap ? word - base : 0)) [[unlikely]]
        visit(words + byte);
    }
  }
}

} // namespace gleaner::collector
