// Allocation for every way in: the plugin's entry points, operator new and malloc. Failure gives null, after a full
// collection has been tried.
#pragma once

#include <cstring>

#include "api/runtime.hpp"
#include "platform/cpu.hpp"

namespace gleaner::api {

// Runs `take` where no pause can come between its choice of a cell and that cell's address being in a register.
template <class Take> [[gnu::always_inline]] inline Address takeUnstopped(Take take) {
  const roots::NoStopping scope;
  Address cell = take();
  platform::keepVisible(cell);
  return cell;
}

// The general paths. `alignment` is a power of two. Memory that may hold pointers comes back zeroed.
void* allocate(heap::Type& type, std::size_t size, std::size_t alignment = heap::granule);
void* allocateById(heap::TypeId id, std::size_t size, std::size_t alignment = heap::granule);
void* allocateZeroed(heap::Type& type, std::size_t size);

// Gives the collector and the finalizers their turn, before the heap grows by about `bytes`.
void beforeClaim(std::size_t bytes);

[[gnu::always_inline]] inline void* zeroCell(Address cell, std::size_t cellSize) {
  // Two overlapping stores of a fixed size cover most cells, without a call or a loop.
  char* bytes = pointerTo<char>(cell);
  const auto zeroEnds = [&](auto size) {
    std::memset(bytes, 0, size);
    std::memset(bytes + cellSize - size, 0, size);
    return bytes;
  };
  if (cellSize <= 2 * heap::granule) return zeroEnds(std::integral_constant<std::size_t, heap::granule>());
  if (cellSize <= 4 * heap::granule) return zeroEnds(std::integral_constant<std::size_t, 2 * heap::granule>());
  return std::memset(bytes, 0, cellSize);
}

[[gnu::always_inline]] inline void* prepareCell(const heap::Type& type, Address cell, std::size_t cellSize) {
  return type.pointers.isEmpty() ? pointerTo(cell) : zeroCell(cell, cellSize);
}

[[gnu::always_inline]] inline void* prepareManualCell(Address cell, std::size_t cellSize) {
  runtime.heap.space.stateOf(cell, cellSize) = heap::CellState::manual;
  return zeroCell(cell, cellSize);
}

// Call before a general path has its frames. A pause scans their gaps, where one stale word would keep a structure that
// the program has dropped, at every collection.
[[gnu::always_inline]] inline void beforeGeneralPath(std::size_t size = 0) {
  if (runtime.collector.wouldPause(size + heap::blockSize)) [[unlikely]]
    platform::wipeNextFrames();
}

// The quick paths: the next cell of a lane, or else whatever `otherwise` returns. Each ends in at most one tail
// call, so its caller needs no stack frame.

// For the sizes at which no type has a pool of its own.
template <class Otherwise>
[[gnu::always_inline]] inline void* allocateMedium(const heap::Type& type, std::size_t size, Otherwise otherwise) {
  if (size > abi::largestLaneCell && size < heap::largestCell && type.traced.empty() && !runtime.options.audit) {
    const heap::SizeClass sizeClass = heap::classFor(type, size + (type.endPointer ? 1 : 0));
    const bool isManual = type.id == heap::Types::manual;
    const heap::PoolId pool = isManual ? heap::manualPool(sizeClass) : heap::sharedPool(sizeClass);
    if (const Address cell = heap::takeListed(roots::thisThread.lanes[pool])) [[likely]] {
      const std::size_t cellSize = heap::cellSizeOf(sizeClass);
      if (isManual) return prepareManualCell(cell, cellSize);
      runtime.heap.space.typeNote(cell, cellSize) = type.id;
      return prepareCell(type, cell, cellSize);
    }
  }
  beforeGeneralPath(size);
  return otherwise();
}

template <class Otherwise>
[[gnu::always_inline]] inline void* allocateQuickly(const heap::Type& type, std::size_t size, Otherwise otherwise) {
  if (size - 1 < abi::largestLaneCell - 1) [[likely]] {
    const heap::SizeClass sizeClass = (size - (type.endPointer ? 0 : 1)) / heap::granule;
    const std::size_t cellSize = heap::cellSizeOf(sizeClass);
    if (const heap::PoolId pool = type.quickPool[sizeClass].load(std::memory_order_acquire)) [[likely]]
      if (const Address cell = heap::takeListed(roots::thisThread.lanes[pool])) [[likely]]
        return prepareCell(type, cell, cellSize);
  }
  return allocateMedium(type, size, otherwise);
}

// For the two types whose lanes have fixed places. An untyped block has a spare byte.
template <heap::TypeId Id, class Otherwise>
[[gnu::always_inline]] inline void* allocateBlockQuickly(std::size_t size, Otherwise otherwise) {
  constexpr bool isManual = Id == heap::Types::manual;
  static_assert(isManual || Id == heap::Types::untyped);
  if (const std::size_t lastByte = isManual ? size - 1 : size; lastByte < abi::largestLaneCell) [[likely]] {
    const heap::SizeClass sizeClass = lastByte / heap::granule;
    const heap::PoolId pool = isManual ? heap::manualPool(sizeClass) : heap::untypedPool(sizeClass);
    if (const Address cell = heap::takeListed(roots::thisThread.lanes[pool])) [[likely]]
      return (isManual ? prepareManualCell : zeroCell)(cell, heap::cellSizeOf(sizeClass));
  }
  beforeGeneralPath(size);
  return otherwise();
}

} // namespace gleaner::api
