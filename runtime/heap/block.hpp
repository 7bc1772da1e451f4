// What the heap records about blocks, cells and chunks, all of it in tables beside the objects.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include "base/relaxed.hpp"
#include "heap/size_classes.hpp"

namespace gleaner::heap {

// Block 0 is never used, so 0 also means "none".
using BlockIndex = std::uint32_t;
using TypeId = std::uint16_t;
using PoolId = std::uint16_t;

// A cell's mark is the byte for its first granule, and holds the epoch in which it was last reached. Bytes need no
// atomic operations, which would double the cost of marking in parallel. Each full collection begins a new epoch, which
// unmarks everything at once; a young one stays in the same.
struct Epoch {
  static constexpr std::uint8_t first = 3, last = 254;

  std::uint8_t value = first;

  Epoch next() const { return {value == last ? first : static_cast<std::uint8_t>(value + 1)}; }
  std::size_t parity() const { return value % 2; }
};

// How to scan a span's cells: by the aligned words of a mask, by a search within such words, or by each cell's type.
enum class Scan : std::uint8_t { words, sieve, lookup };

// The part that marking reads for every pointer. Only a span's first block, its head, has cells. The other fields are
// written before `cellCount`, so a marker that runs beside the program sees either no cells or a complete record.
struct alignas(32) Block {
  Relaxed<std::uint32_t> reciprocal; // offset * reciprocal >> 32 is the cell's index. 0 for a large object.
  Relaxed<std::uint32_t> cellSize;   // 0 for a large object.
  Relaxed<Bits> pointerWords;        // Of each cell, unless its type must be looked up.
  std::atomic<std::uint16_t> cellCount;
  // By Epoch::parity(). Markers in parallel may lose counts, but never bring one back to 0.
  std::array<Relaxed<std::uint16_t>, 2> markedCells;
  Relaxed<Scan> scan;
  Relaxed<bool> hasFreed;     // Some cell's state may be `freed`. Outlives the span, until the states are cleared.
  Relaxed<std::int32_t> span; // In a head, the number of blocks. In the others, minus the distance to it. 0 if free.
  Relaxed<TypeId> type;       // Or `mixedTypes`, if each cell has its own.
  PoolId pool;

  bool isLarge() const { return cellSize == 0; }
  std::size_t spanBytes() const { return static_cast<std::size_t>(span) * blockSize; }
  std::size_t cellBytes() const { return isLarge() ? spanBytes() : cellSize.get(); }
  std::size_t indexAt(std::size_t offsetInBlock) const { return offsetInBlock * reciprocal >> 32; }
};
static_assert(sizeof(Block) == 32);

// The part that marking seldom needs.
struct BlockExtra {
  BlockIndex next;          // In a pool's list or a thread's queue.
  bool holdsOldBytes;       // When it was last taken, it was not fresh from the system.
  std::uint8_t heldSweeps;  // Those that have found its large object freed and yet marked.
  Relaxed<bool> hasManual;  // Some cell's state may be `manual`.
  Relaxed<bool> hasAdopted; // It is a span of manual cells, of which some have since become collected.
  Relaxed<bool> strayed;    // Under GLEANER_VERIFY: a word pointed here while no cell was here.
};

enum class CellState : std::uint8_t {
  collected, // Or vacant.
  manual,    // A root until it is freed.
  freed,     // Waits until nothing points to it.
};
static_assert(std::to_underlying(CellState::freed) < Epoch::first, "states lie among the marks");

// Each set has a bit for each of the chunk's blocks. Guarded by the heap's lock.
struct Chunk {
  Bits free;
  Bits resident;  // May take memory. The rest are known to be zero.
  Bits scannable; // In a span that may hold pointers.
  Bits manual;    // In a span that may have manual cells.
  Bits reusable;  // Heads of spans with enough vacant cells, as of the last sweep.
  std::uint32_t reusableBytes;
  bool unswept;     // May hold objects that are newer than the last sweep.
  bool isProtected; // Otherwise all of it counts as written.
  bool isToProtect; // Scratch for WrittenPages.
  bool hasCover;    // Some of its granules are covered: see Space::markManual.
  bool isSplit;     // Its huge page has been broken into small ones.

  std::size_t vacantBytes() const { return std::popcount(free) * blockSize + reusableBytes; }
};

} // namespace gleaner::heap
