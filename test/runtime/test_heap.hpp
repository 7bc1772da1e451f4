// A heap of a test's own, apart from the process's malloc.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <memory>
#include <string_view>

#include "heap/thread_cache.hpp"

namespace gleaner {

struct Pair {
  Pair *first, *second;

  static constexpr std::string_view descriptor = "- 16 0 [p0x2+8] Pair";
};

class TestHeap : public heap::Heap {
public:
  TestHeap() { EXPECT_TRUE(initialise(4 * gib)); }

  // A zeroed cell in the type's own pool if it is small enough for one.
  void* allocate(std::string_view descriptor, std::size_t size) {
    heap::Type& type = *types.intern(descriptor);
    if (size > heap::largestCell) {
      const heap::BlockIndex head = claimLarge(type, size, heap::granule);
      if (head) zeroLarge(head);
      return head ? pointerTo(space.addressOfBlock(head)) : nullptr;
    }
    const heap::SizeClass sizeClass = heap::classOf(size);
    if (sizeClass < heap::laneClassCount) {
      pools.giveOwnPool(type, sizeClass);
      return take(type.ownPool[sizeClass]);
    }
    void* cell = take(heap::sharedPool(sizeClass));
    space.typeNote(addressOf(cell), heap::cellSizeOf(sizeClass)) = type.id;
    return cell;
  }

  Pair* pair(Pair* first = nullptr, Pair* second = nullptr) {
    return new (allocate(Pair::descriptor, sizeof(Pair))) Pair{first, second};
  }

  void* manual(heap::SizeClass sizeClass) {
    void* cell = take(heap::manualPool(sizeClass));
    space.stateOf(cellOf(cell)) = heap::CellState::manual;
    return std::memset(cell, 0, heap::cellSizeOf(sizeClass));
  }

  Pair* manualPair() { return new (manual(0)) Pair{}; }

  heap::Cell cellOf(const void* object) const { return space.find(addressOf(object)).value_or(heap::Cell{}); }
  bool isMarked(const void* object) const { return cellOf(object).begin != 0 && space.isMarked(cellOf(object)); }

  heap::ThreadCache* cache = &ownCache_;

private:
  void* take(heap::PoolId pool) {
    Address cell = cache->refill(space, pool, 1);
    while (!cell && cache->claimSpans(*this, pool)) cell = cache->refill(space, pool, 1);
    return cell ? std::memset(pointerTo(cell), 0, heap::cellSizeOf(pools[pool].sizeClass)) : nullptr;
  }

  heap::Lanes lanes_{};
  heap::ThreadCache ownCache_{lanes_};
};

} // namespace gleaner
