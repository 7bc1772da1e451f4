// The part of a Marker that goes through stretches of the heap in address order: written pages, and manual cells.
#include <array>

#include "collector/manual_scan.hpp"
#include "collector/marker.hpp"

namespace gleaner::collector {

using namespace heap;

void Marker::addRescan(Range range, Bits Chunk::* blocks) {
  Space& space = heap_.space;
  const std::size_t first = space.blockAt(range.begin), end = space.blockAt(range.end - 1) + 1;
  forEachChunkPart(space, first, end - first, [&](const Chunk& chunk, Bits inRange) {
    const std::size_t chunkStart = space.indexOf(chunk) * blocksPerChunk;
    forEachBit(chunk.manual & inRange, [&](std::size_t bit) {
      const auto head = static_cast<BlockIndex>(chunkStart + bit);
      const std::int32_t length = space.block(head).span;
      if (const Range span = space.rangeOfBlocks(head, length); length > 0 && span.within(range) == span)
        edges_.markedBytes += space.markManual(head);
    });
    for (Bits wanted = chunk.*blocks & inRange; wanted;) {
      const BitRun run = takeLowestRun(wanted);
      const Range stretch = space.rangeOfBlocks(chunkStart + run.begin, run.end - run.begin).within(range);
      for (Address at = stretch.begin; at < stretch.end; at += longestRescan)
        work.rescans.push({{at, std::min(at + longestRescan, stretch.end)}, blocks == &Chunk::manual});
    }
  });
}

// Scans again the marked objects in a range, and marks the manual ones.
void Marker::rescan(Rescan wanted) {
  const Range range = wanted.range;
  const Space& space = heap_.space;
  for (Address at = range.begin; at < range.end;) {
    const BlockIndex head = space.headOf(space.blockAt(at));
    const Block& block = space.block(head);
    const Range span = space.rangeOfBlocks(head, std::max<std::int32_t>(block.span, 1));
    const Range part = span.within({at, range.end});
    at = std::max(span.end, at + 1);
    const std::size_t count = block.cellCount.load(std::memory_order_acquire);
    if (count == 0 || part.empty()) continue;

    const std::size_t cellSize = block.cellBytes();
    const std::size_t first = (part.begin - span.begin) / cellSize;
    const std::size_t end = std::min(count, divideUp(part.end - span.begin, cellSize));
    if (first >= end) continue;
    const Range starts{span.begin + first * cellSize, span.begin + (end - 1) * cellSize + 1};
    const bool isAllCovered = wanted.isForRoots && block.type == Types::manual;
    if (block.markedCells[space.markingEpoch().parity()] > 0 && !isAllCovered)
      rescanMarked(head, space.marksOf(starts.begin, cellSize, end - first), part);
    if (space.extra(head).hasManual) rescanManual(block, span, starts, part);
  }
}

// For the cells that begin in `starts`. addRescan has marked them all, unless it saw only part of their span.
void Marker::rescanManual(const Block& block, Range span, Range starts, Range part) {
  const Space& space = heap_.space;
  const std::size_t cellSize = block.cellBytes();
  if (block.type == Types::manual)
    heap_.sealed.forEachGap(span, [&](Range readable) {
      edges_.gather([&space, readable, part] [[gnu::always_inline]] (auto& gatherer) {
        forEachUncovered<true, VectorsOf<decltype(gatherer)>>(space, readable, part, gatherer);
      });
    });
  EdgeMarker::Gatherer gatherer(edges_, platform::NarrowVectors());
  if (cellSize > abi::largestLaneCell) {
    for (Address cell = starts.begin; cell < starts.end; cell += cellSize)
      if (space.stateOf(cell, cellSize) == CellState::manual) gatherer.add(cell);
    return;
  }
  constexpr auto manual = static_cast<std::uint8_t>(CellState::manual);
  for (Address at = roundDown(starts.begin, Space::coverStride); at < starts.end; at += Space::coverStride)
    forEachBit(platform::NarrowVectors::findBytes(&space.stateOf(at, cellSize), {manual, manual}) &
                   ~space.coverAround(at),
               [&](std::size_t bit) { gatherer.add(at + bit * granule); });
}

void Marker::rescanMarked(BlockIndex head, platform::LabelledCells cells, Range part) {
  const Space& space = heap_.space;
  const Block& block = space.block(head);
  if (block.scan != Scan::lookup && !block.pointerWords) return;
  edges_.gather([&, head, cells, part]<class Gatherer> [[gnu::always_inline]] (Gatherer & gatherer) {
    // The cells are listed first, so that their memory is on its way, and what this scan marks is not scanned twice.
    std::array<Address, granulesPerBlock + platform::listSlack> found;
    const std::uint8_t epoch = space.markingEpoch().value;
    Address* end = Gatherer::Vectors::template listCells<true>(cells, {epoch, epoch}, found.data());
    if (block.type == Types::manual) // The rest are for rescanManual.
      end = std::remove_if(found.data(), end, [&](Address cell) { return space.isCovered(cell - space.base()); });
    const std::span<const Address> marked(found.data(), end);
    const auto fetch = [] [[gnu::always_inline]] (Address cell) { __builtin_prefetch(pointerTo(cell)); };

    const Scan scan = block.scan;
    const Bits words = block.pointerWords;
    if (scan == Scan::words && !block.hasFreed)
      return forEachFetched(marked, fetch, [&] [[gnu::always_inline]] (Address cell) { gatherer.addOld(cell, words); });
    forEachFetched(marked, fetch, [&] [[gnu::always_inline]] (Address begin) {
      const Cell cell{begin, cells.size, head};
      const bool isPlain = scan != Scan::lookup && !isFreed(space, block, begin, cells.size);
      if (const std::optional<Task> task = isPlain ? Task(begin, words, scan) : taskFor(heap_, cell))
        gatherer.add(*task);
      else
        gatherer.aside([this, cell, part] { scanPart(cell, cell.range().within(part)); });
    });
  });
}

} // namespace gleaner::collector
