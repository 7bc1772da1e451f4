// Manual cells are roots, so they are marked from their states, a line of the tables at a time.
#include <cstring>
#include <utility>

#include "heap/space.hpp"
#include "platform/cpu.hpp"

namespace gleaner::heap {
namespace {

constexpr auto manual = static_cast<std::uint8_t>(CellState::manual);

// Nothing else reads or writes the tables in a pause, so this may store whole vectors. The two lines may overlap.
void markWhereManual(const void* stateLine, void* markLine, std::uint8_t epoch) {
  using Line [[gnu::vector_size(bitsPerWord)]] = std::uint8_t;
  Line states, marks;
  std::memcpy(&states, stateLine, sizeof states);
  std::memcpy(&marks, markLine, sizeof marks);
  marks = states == manual ? Line{} + epoch : marks;
  std::memcpy(markLine, &marks, sizeof marks);
}

} // namespace

void Space::cover(Range cell) {
  for (std::size_t first = (cell.begin - base_) / granule, end = (cell.end - base_) / granule; first < end;) {
    const std::size_t count = std::min(end - first, bitsPerWord - first % bitsPerWord);
    covered_[first / bitsPerWord] |= lowBits(count) << first % bitsPerWord;
    first += count;
  }
}

std::size_t Space::markManual(BlockIndex head) {
  Block& block = blocks_[head];
  const Range span = rangeOfBlocks(head, block.span);
  const std::size_t cellSize = block.cellBytes();
  std::size_t count = 0;
  if (cellSize <= coarseGranule) {
    for (Address at = span.begin; at < span.end; at += coverStride) {
      const Bits starts = platform::NarrowVectors::findBytes(&stateOf(at, cellSize), {manual, manual});
      if (!starts) continue;
      count +=
          std::popcount(starts & ~platform::NarrowVectors::findBytes(&markOf(at), {marking_.value, marking_.value}));
      markWhereManual(&stateOf(at, cellSize), &markOf(at), marking_.value);
      // Cells do not overlap, so this product has no carries.
      const auto granules = static_cast<unsigned __int128>(starts) * lowBits(cellSize / granule);
      Bits* words = &covered_[(at - base_) / coverStride];
      words[0] |= static_cast<Bits>(granules);
      if (at + coverStride < span.end) words[1] |= static_cast<Bits>(granules >> bitsPerWord);
    }
  } else {
    for (Address cell = span.begin; cell + cellSize <= span.end; cell += cellSize)
      if (stateOf(cell, cellSize) == CellState::manual && !isCovered(cell - base_)) {
        count += isMarked(cell) ? 0 : 1;
        markOf(cell) = marking_.value;
        cover({cell, cell + cellSize});
      }
  }
  block.markedCells[marking_.parity()].add(static_cast<std::uint16_t>(count));
  for (std::size_t chunk = head / blocksPerChunk; chunk * blocksPerChunk < head + span.size() / blockSize; ++chunk)
    chunks_[chunk].hasCover = true;
  return count * cellSize;
}

void Space::beginNextEpoch() {
  marking_ = settled_.next();
  markOf(base_) = marking_.value;
  for (Chunk& chunk : chunks())
    if (std::exchange(chunk.hasCover, false))
      std::memset(covered_ + indexOf(chunk) * chunkSize / coverStride, 0, chunkSize / coverStride * sizeof(Bits));
}

} // namespace gleaner::heap
