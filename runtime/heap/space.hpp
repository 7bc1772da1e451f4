// The heap's reserved addresses, and the tables that are indexed by them.
#pragma once

#include <optional>
#include <span>

#include "base/function_ref.hpp"
#include "heap/block.hpp"
#include "platform/cpu.hpp"

namespace gleaner::heap {

struct Cell {
  Address begin;
  std::size_t size;
  BlockIndex head;

  Range range() const { return {begin, begin + size}; }
};

class Space {
public:
  [[nodiscard]] bool reserve(std::size_t size);

  // Gives up the addresses beyond `size` that are not in use, or takes back those of them that are still free. Returns
  // whether it grew. No marker may be at work. Needs the heap's lock.
  bool resize(std::size_t size);

  // Makes `count` more chunks usable, with all their blocks free.
  [[nodiscard]] bool grow(std::size_t count);

  Address base() const { return base_; }
  std::size_t size() const { return size_; }
  Range range() const { return {base_, base_ + size_}; }
  bool contains(Address address) const { return address - base_ < size_; }

  std::span<Chunk> chunks() const { return {chunks_, chunkCount_}; }
  Chunk& chunkOf(std::size_t block) const { return chunks_[block / blocksPerChunk]; }
  std::size_t indexOf(const Chunk& chunk) const { return &chunk - chunks_; }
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
  Block& spanAt(Address address) const { return block(headOf(blockAt(address))); }

  Cell cellOf(BlockIndex head, std::size_t index) const {
    const std::size_t size = blocks_[head].cellBytes();
    return {addressOfBlock(head) + index * size, size, head};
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

  // The same for any word.
  std::optional<Cell> cellAt(Address address) const { return contains(address) ? find(address) : std::nullopt; }

  // True only if two words point into one cell, or into none. It does not look beyond the first one's block.
  [[gnu::always_inline]] bool areSurelyTogether(Address first, Address second) const {
    if (!contains(first) || (first ^ second) >= blockSize) return false;
    const Block& record = blocks_[blockAt(first)];
    return record.span > 0 ? record.indexAt(first % blockSize) == record.indexAt(second % blockSize) : record.isLarge();
  }

  // Visits the cells, vacant or not, of the spans whose heads `wantsSpan` accepts.
  template <class Select, class Visit> void forEachCell(Select wantsSpan, Visit visit) const {
    for (BlockIndex head = 0; head < chunkCount_ * blocksPerChunk; ++head)
      if (const std::size_t count = blocks_[head].cellCount; count > 0 && wantsSpan(head))
        for (std::size_t index = 0; index < count; ++index) visit(cellOf(head, index));
  }

  // These differ during a full collection. A cell that has the mark of either is taken.
  Epoch settledEpoch() const { return settled_; }
  Epoch markingEpoch() const { return marking_; }

  // The base of the space is in no cell, and counts as marked from the first collection on.
  Relaxed<std::uint8_t>& markOf(Address cell) const { return marks_[(cell - base_) / granule]; }
  platform::LabelledCells marksOf(Address first, std::size_t cellSize, std::size_t count) const {
    return {first, cellSize, count, &markOf(first), cellSize / granule};
  }
  bool isMarked(Address cell) const { return markOf(cell) == marking_.value; }
  bool isMarked(const Cell& cell) const { return isMarked(cell.begin); }

  // Two markers may both mark a cell, and then both scan it. The count goes first, for the child of a fork.
  [[gnu::always_inline]] static void setMark(Block& head, Relaxed<std::uint8_t>& mark, Epoch epoch) {
    head.markedCells[epoch.parity()].add(1);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    mark = epoch.value;
  }

  std::size_t vacantBytesIn(BlockIndex head) const {
    const Block& record = blocks_[head];
    const std::size_t cells = record.cellCount.load(std::memory_order_relaxed);
    return (cells - std::min<std::size_t>(record.markedCells[settled_.parity()], cells)) * record.cellSize;
  }

  // The steps of a full collection. No marker may be at work during any of them.
  void prepareNextEpoch();
  void beginNextEpoch();
  void settleMarks() { settled_ = marking_; }

  // For a pause, with no marker at work: marks a span's manual cells, which the caller must then have scanned, and
  // covers their granules for the rest of the epoch. Returns the bytes that were not marked before.
  std::size_t markManual(BlockIndex head);

  // The cover has a bit for each granule.
  static constexpr std::size_t coverStride = bitsPerWord * granule;
  const Bits& coverAround(Address address) const { return covered_[(address - base_) / coverStride]; }
  bool isCovered(std::size_t offset) const { return (covered_[offset / coverStride] & bitAt(offset / granule)) != 0; }

  // Gives back the memory that describes the cells of a chunk with none.
  void discardNotes(std::size_t chunk) const;

  // A cell's state is the byte after its mark, which costs no memory and no second cache miss. Cells of one granule
  // have no such byte, and use a table of their own. So a span must set its states before it has cells of a new size.
  Relaxed<CellState>& stateOf(Address cell, std::size_t cellSize) const {
    return states_[cellSize == granule ? 0 : 1][(cell - base_) / granule];
  }
  Relaxed<CellState>& stateOf(const Cell& cell) const { return stateOf(cell.begin, cell.size); }
  void setStates(Range cells, std::size_t cellSize, CellState state) const;

  // For a cell in a span of mixed types.
  Relaxed<TypeId>& typeNote(Address cell, std::size_t cellSize) const {
    return cellSize <= coarseGranule ? typeNotes_[0][(cell - base_) / granule]
                                     : typeNotes_[1][(cell - base_) / coarseGranule];
  }

private:
  // Big cells have a sparser index of their own, so that their notes touch fewer pages.
  static constexpr std::size_t coarseGranule = abi::largestLaneCell;

  void cover(Range cell);
  template <class Visit> void forEachTable(std::size_t size, Visit visit);
  void forEachPart(std::size_t fromSize, std::size_t toSize, FunctionRef<void(Range part, bool isTable)> visit);
  bool commit(std::size_t size);
  bool extend(std::size_t size);
  void adviseOnPages() const;

  Address base_ = 0;
  Relaxed<std::size_t> size_;
  std::size_t firstSize_ = 0; // The tables are laid out for this.
  std::size_t committed_ = 0;
  Block* blocks_ = nullptr;
  std::array<Relaxed<CellState>*, 2> states_{};
  std::array<Relaxed<TypeId>*, 2> typeNotes_{};
  Relaxed<std::uint8_t>* marks_ = nullptr;
  Bits* covered_ = nullptr;
  BlockExtra* extras_ = nullptr;
  Chunk* chunks_ = nullptr;
  Relaxed<std::size_t> chunkCount_; // Written under the heap's lock.
  Epoch settled_, marking_;         // Written only in a pause.
};

} // namespace gleaner::heap
