#include "heap/space.hpp"

#include <utility>

#include "heap/sieve.hpp"

namespace gleaner::heap {
namespace {

Address reserveCells(std::size_t size) {
  const Address offered = platform::reserve(size), better = Sieve::withoutEcho(offered);
  if (!offered || better == offered) return offered;
  platform::unmap({offered, offered + size});
  return platform::reserveAt({better, better + size}) ? better : platform::reserve(size);
}

} // namespace

// Calls visit(table, bytes) with the room that each table needs for a heap of `size` bytes.
template <class Visit> void Space::forEachTable(std::size_t size, Visit visit) {
  const auto each = [&]<class T>(T*& table, std::size_t unit) {
    visit(table, roundUp(size / unit * sizeof(T) + 1, platform::pageSize)); // A line of states ends one byte late.
  };
  each(blocks_, blockSize);
  each(extras_, blockSize);
  each(chunks_, chunkSize);
  each(covered_, coverStride);
  each(marks_, granule);
  each(states_[0], granule);
  each(typeNotes_[0], granule);
  each(typeNotes_[1], coarseGranule);
}

bool Space::reserve(std::size_t size) {
  std::size_t tableBytes = 0;
  forEachTable(size, [&](const void*, std::size_t bytes) { tableBytes += bytes; });
  const Address base = reserveCells(size);
  if (!base) return false;
  Address tables = platform::mapZeroes(tableBytes);
  if (!tables) {
    platform::unmap({base, base + size});
    return false;
  }
  forEachTable(size, [&]<class T>(T*& table, std::size_t bytes) {
    table = pointerTo<T>(std::exchange(tables, tables + bytes));
  });
  states_[1] = pointerTo<Relaxed<CellState>>(addressOf(marks_ + 1));
  base_ = base;
  size_ = firstSize_ = size;
  adviseOnPages();
  return true;
}

// The first chunk, and the start of the marks, have small pages, so that a program that allocates little stays small.
void Space::adviseOnPages() const {
  platform::preferHugePages({base_ + chunkSize, base_ + size_});
  if (size_ / granule > platform::hugePageSize)
    platform::preferHugePages({addressOf(marks_ + platform::hugePageSize), addressOf(marks_ + size_ / granule)});
}

// Visits the addresses that a heap of one size needs beyond those of a smaller one.
void Space::forEachPart(std::size_t fromSize, std::size_t toSize, FunctionRef<void(Range, bool)> visit) {
  visit({base_ + fromSize, base_ + toSize}, false);
  forEachTable(firstSize_, [&](const void* table, std::size_t bytes) {
    const auto endFor = [&](std::size_t size) {
      const std::size_t needed = divideUp(bytes, firstSize_ / chunkSize) * (size / chunkSize);
      return addressOf(table) + std::min(roundUp(needed, platform::pageSize), bytes);
    };
    if (endFor(fromSize) < endFor(toSize)) visit({endFor(fromSize), endFor(toSize)}, true);
  });
}

bool Space::extend(std::size_t size) {
  std::size_t taken = 0;
  bool isWhole = true;
  forEachPart(size_, size, [&](Range part, bool isTable) {
    isWhole = isWhole && (isTable ? platform::mapZeroesAt(part) : platform::reserveAt(part));
    if (isWhole) ++taken;
  });
  if (isWhole) {
    size_ = size;
    adviseOnPages();
    return true;
  }
  std::size_t index = 0;
  forEachPart(size_, size, [&](Range part, bool) {
    if (index++ < taken) platform::unmap(part);
  });
  return false;
}

bool Space::resize(std::size_t size) {
  size = std::min(std::max(roundDown(size, chunkSize), (chunkCount_ + 1) * chunkSize), firstSize_);
  if (const std::size_t before = size_; size < before) {
    size_ = size;
    committed_ = std::min(committed_, size);
    forEachPart(size, before, [](Range part, bool) { platform::unmap(part); });
  }
  // The kernel fills a gap from the top, so the start of each is the likeliest to be free.
  for (; size > size_; size = roundDown(size_ + (size - size_) / 2, chunkSize))
    if (extend(size)) return true;
  return false;
}

// Takes an eighth more where it can: each call has to wait for any chunk that a helper is faulting in.
bool Space::commit(std::size_t size) {
  if (size <= committed_) return true;
  for (const std::size_t wanted : {std::min<std::size_t>(roundUp(size + size / 8 + 16 * mib, chunkSize), size_), size})
    if (platform::commit({base_ + committed_, base_ + wanted})) {
      committed_ = wanted;
      return true;
    }
  return false;
}

bool Space::grow(std::size_t count) {
  const std::size_t first = chunkCount_;
  if (count > size_ / chunkSize - first || !commit((first + count) * chunkSize)) return false;
  for (Chunk& chunk : std::span(chunks_ + first, count)) chunk.free = allBits;
  // The runtime's own pointers to the base of the space must keep nothing alive.
  if (first == 0) chunks_[0].free &= ~bitAt(0);
  chunkCount_ = first + count;
  return true;
}

void Space::prepareNextEpoch() {
  const std::size_t blockCount = chunkCount_ * blocksPerChunk;
  for (Block& block : std::span(blocks_, blockCount)) block.markedCells[settled_.next().parity()] = 0;

  // Epochs come round again, so stale marks are wiped twice in each round. Writing zeroes would take memory, and
  // the program may meanwhile put a state where such a mark is.
  if (settled_.value % (Epoch::last / 2) != 0) return;
  for (std::size_t first = 0; first < blockCount * granulesPerBlock; first += bitsPerWord)
    forEachBit(~platform::NarrowVectors::findBytes(marks_ + first, {0, settled_.value}), [&](std::size_t bit) {
      if (const std::uint8_t stale = marks_[first + bit]; stale >= Epoch::first) marks_[first + bit].replace(stale, 0);
    });
}

void Space::discardNotes(std::size_t chunk) const {
  const auto discard = [&](const auto* table) {
    constexpr std::size_t count = chunkSize / granule;
    platform::discard({addressOf(table + chunk * count), addressOf(table + (chunk + 1) * count)});
  };
  discard(marks_);
  discard(states_[0]);
  discard(typeNotes_[0]);
}

void Space::setStates(Range cells, std::size_t cellSize, CellState state) const {
  Relaxed<CellState>* const states = &stateOf(cells.begin, cellSize);
  for (std::size_t index = 0, count = cells.size() / cellSize; index < count; ++index)
    states[index * (cellSize / granule)] = state;
}

} // namespace gleaner::heap
