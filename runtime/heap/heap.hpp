// The heap hands out spans and takes them back. It never starts a collection: it reports that its budget is spent or
// that it is full.
#pragma once

#include "heap/free_blocks.hpp"
#include "heap/pools.hpp"
#include "heap/space.hpp"
#include "heap/types.hpp"
#include "heap/written_pages.hpp"
#include "platform/cpu.hpp"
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
  FreeBlocks freeBlocks{space, pools};
  WrittenPages writtenPages{space};

  const Type& typeOf(const Cell& cell) const {
    const TypeId id = space.block(cell.head).type;
    return types[id == Types::mixedTypes ? space.typeNote(cell.begin, cell.size).get() : id];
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

  // After markFreed on a large object: gives its pages back, beyond a small allowance. Needs the lock.
  void retireLarge(BlockIndex head);

  // Frees the spans that have no marked cell, and finds those worth allocating in. For the end of a collection.
  void sweep(bool full);

  // Bytes handed to threads since the program began.
  std::size_t claimedBytes() const { return claimedBytes_; }
  std::size_t usedBytes() const { return usedBytes_; }

  // Spans in use may take this many bytes, or any number if it is 0.
  Relaxed<std::size_t> limit;

private:
  BlockIndex claimSpan(PoolId id);
  bool hasRoomFor(std::size_t blocks) const { return limit == 0 || usedBytes_ + blocks * blockSize <= limit; }
  void format(BlockIndex head, std::size_t blocks, PoolId pool, TypeId type, std::size_t cellSize);
  void enter(BlockIndex head, std::size_t vacantBytes);
  void sweepChunk(std::size_t index);
  void releaseSpan(BlockIndex head);

  Relaxed<std::size_t> claimedBytes_, usedBytes_;
  std::size_t retiredBytes_ = 0; // Freed large objects that kept their pages, since the last sweep.
};

} // namespace gleaner::heap
