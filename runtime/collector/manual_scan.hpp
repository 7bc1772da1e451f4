// Scans malloc's blocks. Nearly all their pointers lead to other manual cells, which the cover shows at the cost of one
// bit's test, wherever in the cell they point. So this lists a stretch's candidates and then tests them, which leaves
// few branches to mispredict.
#pragma once

#include <array>
#include <utility>

#include "heap/heap.hpp"
#include "heap/sieve.hpp"

namespace gleaner::collector {

inline constexpr std::size_t granulesPerLine = platform::lineSize / heap::granule;

// For each set of a line's granules, a bit for each of their bytes.
inline constexpr auto bytesOfGranules = [] {
  std::array<Bits, 1 << granulesPerLine> table{};
  for (std::size_t granules = 0; granules < table.size(); ++granules)
    for (std::size_t bit = 0; bit < granulesPerLine; ++bit)
      if (granules & bitAt(bit)) table[granules] |= lowBits(heap::granule) << bit * heap::granule;
  return table;
}();

// Lists the offsets from `begin` of the top bytes in `search` that lie in the given granules. Returns the end of the
// list, and may write a little past it.
template <class Vectors>
[[gnu::always_inline]] inline std::uint16_t* listTopBytes(heap::Sieve sieve, Address begin, Range search, Bits granules,
                                                          std::uint16_t* end) {
  using platform::lineSize;
  constexpr std::size_t prefetchDistance = 2 * kib;
  Bits wanted = allBits << search.begin % lineSize;
  for (Address line = roundDown(search.begin, lineSize); line < search.end; line += lineSize, wanted = allBits) {
    // The cover should stay in the cache, and this need not.
    __builtin_prefetch(pointerTo(line + prefetchDistance), 0, 0);
    if (line + lineSize > search.end) wanted &= lowBits(search.end - line);
    const Bits bytes = sieve.findIn<Vectors>(line) & wanted &
                       bytesOfGranules[granules >> (line - begin) / heap::granule & lowBits(granulesPerLine)];
    end = Vectors::listBits(bytes, static_cast<std::uint16_t>(line - begin), end);
  }
  return end;
}

// Calls visit(address) for each word within `bounds` that overlaps `part` and points to an uncovered part of the heap.
// It looks in covered cells only. Or else `bounds` is in one marked cell, and words that point there are left out.
template <bool InCoveredOnly, class Vectors, class Visit>
[[gnu::always_inline]] inline void forEachUncovered(const heap::Space& space, Range bounds, Range part, Visit&& visit) {
  using heap::Sieve;
  constexpr std::size_t stride = heap::Space::coverStride;
  const Sieve sieve(space.range());
  const Range search = Sieve::topBytesOf(bounds, part);
  if (search.empty()) return;
  const Address base = space.base();
  const std::size_t size = space.size();
  const Bits* const cover = &space.coverAround(base);
  std::array<std::uint16_t, stride + platform::listSlack> found;
  for (Address begin = roundDown(search.begin, stride); begin < search.end; begin += stride) {
    const Bits granules = InCoveredOnly ? space.coverAround(begin) : allBits;
    if (!granules) continue;
    std::uint16_t* end =
        listTopBytes<Vectors>(sieve, begin, search.within({begin, begin + stride}), granules, found.data());
    const Address words = begin - Sieve::topByte;
    std::uint16_t* uncovered = found.data();
    for (const std::uint16_t byte : std::span(found.data(), end)) {
      const Address word = heap::withoutTag(heap::readWord(words + byte));
      const bool isElsewhere = InCoveredOnly || word - bounds.begin >= bounds.size();
      const std::size_t offset = std::min(word - base, size - 1);
      *uncovered = byte;
      uncovered +=
          (word - base < size) & isElsewhere & !(cover[offset / stride] >> offset / heap::granule % bitsPerWord & 1);
    }
    for (const std::uint16_t byte : std::span(found.data(), uncovered)) visit(words + byte);
  }
}

// As Heap::forEachCandidate, but it may leave out words that point to marked cells.
template <class Vectors, class Visit>
[[gnu::always_inline]] inline void forEachEdge(const heap::Heap& heap, const heap::Cell& cell, Range part, Vectors,
                                               Visit&& visit) {
  if (heap.space.block(cell.head).type != heap::Types::manual) return heap.forEachCandidate(cell, part, visit);
  heap.sealed.forEachGap(cell.range(), [&] [[gnu::always_inline]] (Range readable) {
    forEachUncovered<false, Vectors>(heap.space, readable, part, visit);
  });
}

} // namespace gleaner::collector
