// The heap hands out spans and takes them back. It never starts a collection: it reports that its budget is spent or
// that it is full.
#pragma once

#include <utility>

#include "heap/free_blocks.hpp"
#include "heap/pools.hpp"
#include "heap/space.hpp"
#include "heap/types.hpp"
#include "heap/written_pages.hpp"
#include "platform/cpu.hpp"
#include "platform/range_set.hpp"
#include "platform/sync.hpp"

namespace gleaner::heap {

class Heap {
public:
  constexpr Heap() = default;

  // Reserves up to `size` bytes of addresses.
  [[nodiscard]] bool initialise(std::size_t size);

  // A thread must not be stopped while it holds this: the collector takes it in each pause.
  alignas(platform::lineSize) platform::Mutex lock;
  alignas(platform::lineSize) Space space; // Every free reads it, so it shares no cache line with the lock.
  Types types;
  Pools pools;
  platform::Arena arena; // For the threads' lists of cells.
  FreeBlocks freeBlocks{space, pools};
  WrittenPages writtenPages{space};

  // Pages of live cells that the program has protected or replaced, and that the collector must leave alone. Changes
  // only while no marker is at work.
  platform::RangeSet sealed;

  // A manual cell has no spare byte, so a pointer to its end marks the next. What a vacant one held keeps nothing.
  const Type& typeOf(const Cell& cell) const {
    const TypeId id = space.block(cell.head).type;
    if (id == Types::manual && space.stateOf(cell) == CellState::collected && !space.extra(cell.head).hasAdopted)
      return types[Types::untraced];
    return types[id == Types::mixedTypes ? space.typeNote(cell.begin, cell.size).get() : id];
  }

  // Calls visit(address) for each word of `cell` that overlaps `part` and may be a pointer into the heap.
  template <class Visit>
  [[gnu::always_inline]] void forEachCandidate(const Cell& cell, Range part, Visit&& visit) const {
    const Type& type = typeOf(cell);
    const Sieve sieve(space.range(), types.doubtsTagsIn(type) ? &space : nullptr);
    sealed.forEachGap(cell.range(), [&] [[gnu::always_inline]] (Range readable) {
      type.pointers.forEachCandidate(cell.range(), part, readable, sieve, visit);
    });
  }

  // Claims up to `count` spans with vacant cells, linked through BlockExtra::next. Returns 0 if the heap is full.
  // Needs the lock.
  BlockIndex claimSpans(PoolId pool, std::size_t count);

  // Returns the head of a span for one object, or 0 if the heap is full. Needs the lock.
  BlockIndex claimLarge(const Type& type, std::size_t size, std::size_t alignment);

  // Zeroes what claimLarge returned. Slow, so it does not need the lock.
  void zeroLarge(BlockIndex head) const;

  // Notes that the program has freed a cell. The cell stays where it is until nothing points to it.
  void markFreed(const Cell& cell) const {
    if (Block& block = space.block(cell.head); !block.hasFreed) block.hasFreed = true;
    std::atomic_signal_fence(std::memory_order_seq_cst); // No pause may see the state without the flag.
    space.stateOf(cell) = CellState::freed;
  }

  // Makes a cell a root until it is freed. Needs the lock.
  void makeManual(const Cell& cell);

  // The reverse.
  void makeCollected(const Cell& cell) const {
    space.extra(cell.head).hasAdopted = true;
    std::atomic_signal_fence(std::memory_order_seq_cst); // No pause may see the state without the flag.
    space.stateOf(cell) = CellState::collected;
  }

  // Has the next pause scan a range again. Takes the lock.
  void noteWritten(Range range);

  // After markFreed on a large object: gives its pages back, beyond a small allowance. Those that stay are reused
  // after the next collection without a fault each. Needs the lock.
  static constexpr std::size_t retiredAllowance = 16 * mib;
  void retireLarge(BlockIndex head, std::size_t allowance = retiredAllowance);

  // Whether a new large object would lose its pages when it is freed, though a collection would make room for it.
  bool isCrowdedByRetired(std::size_t size) const {
    return retiredBytes_ + size > retiredAllowance && retiredBytes_ >= size;
  }

  // At the start of a pause: starts scanning the fields that newly loaded code takes for pointers.
  void widenTypes();

  // Frees the spans that have no marked cell, and finds those worth allocating in. For the end of a collection.
  void sweep(bool full);

  // What brings collections on: the bytes handed to threads since the program began, with an adjustment. That adds
  // what the program says it holds elsewhere, and takes off what it got within `grace`.
  std::size_t claimedBytes() const { return claimedBytes_; }
  std::size_t externalBytes() const { return externalBytes_; } // The adjustment, which may wrap around.
  // Needs the lock.
  void addExternal(std::size_t bytes) {
    claimedBytes_.add(bytes);
    externalBytes_.add(bytes);
  }

  // Since the last call. Needs the lock.
  struct Tally {
    std::size_t manualBytes = 0, excusedBytes = 0; // Claimed for malloc, and handed out within `grace`.
    std::size_t atomicBytes = 0;                   // Of the type below, that a full sweep found alive.
  };
  Tally takeTally() { return std::exchange(tally_, {}); }
  std::optional<TypeId> atomicType; // That of GC_malloc_atomic. Needs the lock.

  std::size_t usedBytes() const { return usedBytes_; }
  std::size_t reusableBytes() const; // The part of those that the last sweep found vacant.

  // Spans in use may take this many bytes, or any number if it is 0.
  Relaxed<std::size_t> limit;

  // Until the spans in use take this many bytes, only malloc's count as claimed.
  Relaxed<std::size_t> grace;

  // For finding leaks: the cells of a new span start as `freed`, like those that the program has left vacant.
  bool labelsVacant = false;

private:
  BlockIndex claimSpan(PoolId id);
  bool hasRoomFor(std::size_t blocks) const { return limit == 0 || usedBytes_ + blocks * blockSize <= limit; }
  void format(BlockIndex head, std::size_t blocks, PoolId pool, TypeId type, std::size_t cellSize);
  void resetStates(BlockIndex head, std::size_t blocks, std::size_t cellSize) const;
  void describe(BlockIndex head) const;
  void noteManual(BlockIndex head) const;
  void enter(BlockIndex head, std::size_t vacantBytes);
  void sweepChunk(std::size_t index);
  void retireHeld(BlockIndex head);
  void releaseSpan(BlockIndex head);

  Relaxed<std::size_t> claimedBytes_, externalBytes_, usedBytes_;
  Tally tally_;
  Relaxed<std::size_t> retiredBytes_; // Freed large objects that kept their pages: in this sweep, or since the last.
};

} // namespace gleaner::heap
