#include "heap/space.hpp"

#include <cstring>

namespace gleaner::heap {

bool Space::reserve(std::size_t size) {
  const std::size_t blockCount = size / blockSize, noteCount = size / granule + size / coarseGranule;
  // Run once to measure the tables, and again to place them.
  const auto layOutTables = [&](Address next) {
    const auto place = [&]<class T>(T*& table, std::size_t count) {
      table = pointerTo<T>(next);
      next += roundUp(count * sizeof(T), platform::pageSize);
    };
    place(blocks_, blockCount);
    place(extras_, blockCount);
    place(chunks_, size / chunkSize);
    for (Relaxed<Bits>*& side : marks_) place(side, blockCount * markWordsPerBlock);
    place(states_, noteCount);
    place(typeNotes_, noteCount);
    return next;
  };

  const Address base = platform::reserve(size);
  if (!base) return false;
  const Address tables = platform::mapZeroes(layOutTables(0));
  if (!tables) {
    platform::unmap({base, base + size});
    return false;
  }
  layOutTables(tables);
  base_ = base;
  size_ = size;
  // The first chunk has small pages, so that a program that allocates little stays small.
  platform::preferHugePages({base + chunkSize, base + size});
  return true;
}

bool Space::grow(std::size_t count) {
  const std::size_t first = chunkCount_;
  if (count > size_ / chunkSize - first || !platform::commit(rangeOfChunks(first, count))) return false;
  for (Chunk& chunk : std::span(chunks_ + first, count)) chunk.free = allBits;
  // The runtime's own pointers to the base of the space must keep nothing alive.
  if (first == 0) chunks_[0].free &= ~bitAt(0);
  chunkCount_ = first + count;
  return true;
}

void Space::clearSpareMarks() {
  const Side spare = 1 - settledSide_;
  for (std::size_t index = 0, count = chunkCount_ * blocksPerChunk; index < count; ++index) {
    if (blocks_[index].markedCells[spare] == 0) continue;
    std::memset(static_cast<void*>(marks(spare, index)), 0, markWordsPerBlock * sizeof(Bits));
    blocks_[index].markedCells[spare] = 0;
  }
}

void Space::clearStates(Range cells, std::size_t cellSize) const {
  static_assert(CellState{} == CellState::collected);
  const std::size_t first = noteIndex(cells.begin, cellSize);
  std::memset(static_cast<void*>(states_ + first), 0, noteIndex(cells.end, cellSize) - first);
}

} // namespace gleaner::heap
