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

// The slow paths of what follows.
Address claimAndRefill(heap::PoolId pool);
Address takeCellSlowly(heap::Type& type, heap::SizeClass sizeClass);
void* allocateRarely(heap::Type& type, std::size_t size, std::size_t alignment);

// Returns 0 if the lane has no more runs.
[[gnu::always_inline]] inline Address takeFromLane(abi::Lane& lane, std::size_t cellSize) {
  if (const Address cell = heap::bump(lane, cellSize)) [[likely]]
    return cell;
  return takeUnstopped([&] { return heap::startNextRun(lane); });
}

[[gnu::always_inline]] inline Address takeFromPool(heap::PoolId pool, std::size_t cellSize) {
  const Address cell = takeFromLane(roots::thisThread.lanes[pool], cellSize);
  return cell ? cell : claimAndRefill(pool);
}

// The cell keeps its last tenant's bytes.
[[gnu::always_inline]] inline Address takeCell(heap::Type& type, heap::SizeClass sizeClass) {
  if (sizeClass < heap::laneClassCount)
    if (const heap::PoolId pool = type.ownPool[sizeClass].load(std::memory_order_acquire))
      if (const Address cell = takeFromLane(roots::thisThread.lanes[pool], heap::cellSizeOf(sizeClass))) [[likely]]
        return cell;
  return takeCellSlowly(type, sizeClass);
}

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

[[gnu::always_inline]] inline void* allocateInClass(heap::Type& type, heap::SizeClass sizeClass) {
  const Address cell = takeCell(type, sizeClass);
  if (!cell || type.pointers.isEmpty()) return pointerTo(cell);
  return zeroCell(cell, heap::cellSizeOf(sizeClass));
}

[[gnu::always_inline]] inline void* allocateManualInClass(heap::SizeClass sizeClass) {
  const std::size_t cellSize = heap::cellSizeOf(sizeClass);
  const Address cell = takeFromPool(heap::manualPool(sizeClass), cellSize);
  if (!cell) return nullptr;
  runtime.heap.space.stateOf(cell, cellSize) = heap::CellState::manual;
  return zeroCell(cell, cellSize);
}

// Memory that may hold pointers comes back zeroed.
[[gnu::always_inline]] inline void* allocate(heap::Type& type, std::size_t size) {
  if (size - 1 >= abi::largestLaneCell - 1) [[unlikely]]
    return allocateRarely(type, size, heap::granule);
  return allocateInClass(type, (size - (type.endPointer ? 0 : 1)) / heap::granule);
}

// `alignment` is a power of two. The memory is zeroed.
void* allocateManual(std::size_t size, std::size_t alignment);

[[gnu::always_inline]] inline void* allocateManual(std::size_t size) {
  if (size - 1 >= abi::largestLaneCell) [[unlikely]]
    return allocateManual(size, heap::granule);
  return allocateManualInClass((size - 1) / heap::granule);
}

} // namespace gleaner::api
