#include "heap/space.hpp"

#include <cstring>

#include "platform/cpu.hpp"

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
    place(marks_, size / granule);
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
  // The first chunk, and the start of each table, have small pages, so that a program that allocates little stays
  // small.
  platform::preferHugePages({base + chunkSize, base + size});
  for (const Address table : {addressOf(marks_), addressOf(states_)})
    if (size / granule > platform::hugePageSize)
      platform::preferHugePages({table + platform::hugePageSize, table + size / granule});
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

void Space::prepareNextEpoch() {
  const std::size_t blockCount = chunkCount_ * blocksPerChunk;
  for (Block& block : std::span(blocks_, blockCount)) block.markedCells[settled_.next().parity()] = 0;

  // Epochs come round again, so stale marks are wiped twice in each round. Writing zeroes would take memory.
  if (settled_.value % (Epoch::last / 2) != 0) return;
  for (std::size_t first = 0; first < blockCount * granulesPerBlock; first += bitsPerWord)
    forEachBit(~platform::findBytes(marks_ + first, 0, settled_.value),
               [&](std::size_t bit) { marks_[first + bit] = 0; });
}

void Space::discardNotes(std::size_t chunk) const {
  const auto discard = [&](const auto* table) {
    constexpr std::size_t count = chunkSize / granule;
    platform::discard({addressOf(table + chunk * count), addressOf(table + (chunk + 1) * count)});
  };
  discard(marks_);
  discard(states_);
  discard(typeNotes_);
}

void Space::clearStates(Range cells, std::size_t cellSize) const {
  static_assert(CellState{} == CellState::collected);
  const std::size_t first = noteIndex(cells.begin, cellSize);
  std::memset(static_cast<void*>(states_ + first), 0, noteIndex(cells.end, cellSize) - first);
}

} // namespace gleaner::heap
