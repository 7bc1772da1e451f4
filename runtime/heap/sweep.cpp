// Sweeping reads only the table of blocks. Dead objects are never touched: the allocator finds their cells by their
// missing marks.
#include <cstring>

#include "heap/heap.hpp"

namespace gleaner::heap {

void Heap::sweep(bool full) {
  space.settleMarks();
  retiredBytes_ = 0;
  for (std::size_t index = 0; index < space.chunks().size(); ++index)
    if (full || space.chunks()[index].unswept) sweepChunk(index);
  retiredBytes_ = 0;
}

std::size_t Heap::reusableBytes() const {
  std::size_t bytes = 0;
  for (const Chunk& chunk : space.chunks()) bytes += chunk.reusableBytes;
  return bytes;
}

void Heap::sweepChunk(std::size_t index) {
  // A span with less room is left alone until more of it dies: its cells would be too few to repay the search.
  constexpr std::size_t leastVacantShare = 8;
  Chunk& chunk = space.chunks()[index];
  chunk.unswept = false;
  chunk.reusable = 0;
  chunk.reusableBytes = 0;
  forEachBit(~chunk.free, [&](std::size_t bit) {
    const auto head = static_cast<BlockIndex>(index * blocksPerChunk + bit);
    const Block& block = space.block(head);
    if (block.span <= 0) return;
    const std::size_t marked = block.markedCells[space.settledEpoch().parity()];
    if (atomicType == block.type.get()) tally_.atomicBytes += std::min(marked * block.cellBytes(), block.spanBytes());
    if (marked == 0) {
      releaseSpan(head);
    } else if (block.isLarge()) {
      if (block.hasFreed && space.stateOf(space.cellOf(head, 0)) == CellState::freed) retireHeld(head);
    } else if (const std::size_t vacant = space.vacantBytesIn(head); vacant * leastVacantShare >= block.spanBytes()) {
      chunk.reusable |= bitAt(bit);
      chunk.reusableBytes += static_cast<std::uint32_t>(vacant);
    }
  });
}

// A dangling pointer may hold a freed object for good, whereas a stale word on a stack soon lets go.
void Heap::retireHeld(BlockIndex head) {
  constexpr std::uint8_t mostHalvings = 3;
  std::uint8_t& sweeps = space.extra(head).heldSweeps;
  retireLarge(head, retiredAllowance >> sweeps);
  if (sweeps < mostHalvings) ++sweeps;
}

void Heap::releaseSpan(BlockIndex head) {
  Block& block = space.block(head);
  const auto blocks = static_cast<std::size_t>(block.span);
  if (block.type != Types::discarded) {
    usedBytes_.subtract(block.spanBytes());
  } else if (const Range range = space.rangeOfBlocks(head, blocks); !platform::discard(range)) {
    // The pages count as zero from here on, but a use after free may have written to them.
    std::memset(pointerTo(range.begin), 0, range.size());
  }
  block.cellCount.store(0, std::memory_order_relaxed);
  for (std::size_t distance = 0; distance < blocks; ++distance) space.block(head + distance).span = 0;
  freeBlocks.give(head, blocks);
}

} // namespace gleaner::heap
