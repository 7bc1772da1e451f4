// The heap's reserved addresses, and the tables that are indexed by them.
#pragma once

#include <optional>
#include <span>

#include "heap/block.hpp"

namespace gleaner::heap {

struct Cell {
  Address begin;
  std::size_t size;
  BlockIndex head;
  std::uint32_t index; // In its span.

  Range range() const { return {begin, begin + size}; }
};

// The marks are kept twice. The allocator looks for vacant cells on the settled side, which the last collection left.
// A young collection adds to that side. A full one starts on the other, and the sides change roles when it ends.
using Side = std::size_t;

class Space {
public:
  [[nodiscard]] bool reserve(std::size_t size);

  // Makes `count` more chunks usable, with all their blocks free.
  [[nodiscard]] bool grow(std::size_t count);

  Address base() const { return base_; }
  std::size_t size() const { return size_; }
  Range range() const { return {base_, base_ + size_}; }
  bool contains(Address address) const { return address - base_ < size_; }

  std::span<Chunk> chunks() const { return {chunks_, chunkCount_}; }
  Chunk& chunkOf(std::size_t block) const { return chunks_[block / blocksPerChunk]; }
  Block& block(std::size_t index) const { return blocks_[index]; }
  BlockExtra& extra(std::size_t index) const { return extras_[index]; }
  BlockIndex blockAt(Address address) const { return static_cast<BlockIndex>((address - base_) / blockSize); }
  Address addressOfBlock(std::size_t index) const { return base_ + index * blockSize; }
  Range rangeOfBlocks(std::size_t first, std::size_t count) const {
    return {addressOfBlock(first), addressOfBlock(first + count)};
  }
  Range rangeOfChunks(std::size_t first, std::size_t count = 1) const {
    return rangeOfBlocks(first * blocksPerChunk, count * blocksPerChunk);
  }

  // The head of the span that a block is in. A free block is its own head, and has no cells.
  BlockIndex headOf(BlockIndex index) const { return index + std::min<std::int32_t>(blocks_[index].span, 0); }

  Cell cellOf(BlockIndex head, std::size_t index) const {
    const std::size_t size = blocks_[head].cellBytes();
    return {addressOfBlock(head) + index * size, size, head, static_cast<std::uint32_t>(index)};
  }

  // The cell, vacant or not, that an address in the space points into.
  std::optional<Cell> find(Address address) const {
    const BlockIndex head = headOf(blockAt(address));
    const Block& record = blocks_[head];
    const std::size_t count = record.cellCount.load(std::memory_order_acquire);
    if (count == 0) return {};
    const std::size_t offset = address - addressOfBlock(head);
    const std::size_t index = offset < blockSize ? record.indexAt(offset) : offset / record.cellBytes();
    if (index >= count) return {};
    return cellOf(head, index);
  }

  Side settledSide() const { return settledSide_; }
  Side markingSide() const { return markingSide_; }
  Relaxed<Bits>* marks(Side side, std::size_t head) const { return marks_[side] + head * markWordsPerBlock; }
  bool isMarked(Side side, const Cell& cell) const {
    return (marks(side, cell.head)[cell.index / bitsPerWord] & bitAt(cell.index)) != 0;
  }

  std::size_t vacantBytesIn(BlockIndex head) const {
    const Block& record = blocks_[head];
    const std::size_t cells = record.cellCount.load(std::memory_order_relaxed);
    return (cells - std::min<std::size_t>(record.markedCells[settledSide_], cells)) * record.cellSize;
  }

  // These need that no marker runs. Beginning needs the spare side clear.
  void clearSpareMarks();
  void beginFullMarking() { markingSide_ = 1 - settledSide_; }
  void settleMarks() { settledSide_ = markingSide_; }
  void abandonMarking() { markingSide_ = settledSide_; }

  Relaxed<CellState>& stateOf(Address cell, std::size_t cellSize) const { return states_[noteIndex(cell, cellSize)]; }
  Relaxed<CellState>& stateOf(const Cell& cell) const { return stateOf(cell.begin, cell.size); }
  void clearStates(Range cells, std::size_t cellSize) const;

  // For a cell in a span of mixed types.
  Relaxed<TypeId>& typeNote(Address cell, std::size_t cellSize) const { return typeNotes_[noteIndex(cell, cellSize)]; }

private:
  // Big cells have a sparser index of their own, so that their notes touch fewer pages.
  static constexpr std::size_t coarseGranule = abi::largestLaneCell;

  std::size_t noteIndex(Address cell, std::size_t cellSize) const {
    return cellSize <= coarseGranule ? (cell - base_) / granule : size_ / granule + (cell - base_) / coarseGranule;
  }

  Address base_ = 0;
  std::size_t size_ = 0;
  Block* blocks_ = nullptr;
  Relaxed<CellState>* states_ = nullptr;
  Relaxed<TypeId>* typeNotes_ = nullptr;
  std::array<Relaxed<Bits>*, 2> marks_{};
  BlockExtra* extras_ = nullptr;
  Chunk* chunks_ = nullptr;
  Relaxed<std::size_t> chunkCount_;   // Written under the heap's lock.
  Side settledSide_ = 0, markingSide_ = 0; // Written only in a pause.
};

} // namespace gleaner::heap
