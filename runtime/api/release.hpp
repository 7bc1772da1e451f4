// delete and free. Neither makes memory available: they note that the object is freed, and a collection reclaims it
// once nothing points to it.
#pragma once

#include "api/runtime.hpp"
#include "platform/cpu.hpp"

namespace gleaner::api {

// The cell that begins at `object`. Otherwise reports, in the name of `function`, and gives nothing.
std::optional<heap::Cell> cellBeginningAt(const void* object, const char* function);

void releaseRarely(void* object) noexcept;

[[gnu::always_inline]] inline void release(void* object) {
  const heap::Space& space = runtime.heap.space;
  Address address = addressOf(object);
  if (space.contains(address)) [[likely]] {
    const heap::BlockIndex head = space.blockAt(address);
    const heap::Block& block = space.block(head);
    const std::size_t offset = address % heap::blockSize, index = block.indexAt(offset), cellSize = block.cellSize;
    if (cellSize - 1 < abi::largestLaneCell && index * cellSize == offset &&
        index < block.cellCount.load(std::memory_order_relaxed)) [[likely]] {
      runtime.heap.markFreed({address, cellSize, head});
      platform::keepVisible(address); // Or the cell could be reclaimed, and its next tenant marked as freed.
      return;
    }
  }
  if (object) releaseRarely(object);
}

} // namespace gleaner::api
