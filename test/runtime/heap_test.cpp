#include <sys/mman.h>

#include <random>
#include <set>
#include <vector>

#include "test_heap.hpp"

namespace gleaner::heap {
namespace {

constexpr std::string_view numbers = "- 8 0 [] long";

class HeapTest : public testing::Test {
protected:
  // Ends a full collection in which only these objects were reached.
  void collect(const std::vector<void*>& survivors) {
    heap.cache->retire(heap.space);
    heap.space.prepareNextEpoch();
    heap.space.beginNextEpoch();
    for (const void* object : survivors) {
      heap.space.markOf(addressOf(object)) = heap.space.markingEpoch().value;
      heap.space.block(heap.cellOf(object).head).markedCells[heap.space.markingEpoch().parity()].add(1);
    }
    heap.sweep(true);
    heap.freeBlocks.rank(0, true);
  }

  TestHeap heap;
};

// The reservations are side by side, so the system offers bases all around the 4 GB in which an echo comes round.
TEST(Placement, TheHeapsOwnPointersReadTwoBytesOffPointElsewhere) {
  for (int round = 0; round < 8; ++round) {
    Space space;
    ASSERT_TRUE(space.reserve(4 * gib + 512 * mib));
    for (Address at = space.base(); at < space.base() + 2 * gib - 16 * mib; at += 64 * kib)
      ASSERT_FALSE(space.contains(at << 16 & lowBits(48))) << std::hex << at;
  }
}

TEST(SizeClasses, EachSizeGetsTheSmallestClassThatHoldsIt) {
  for (std::size_t size = 1; size <= largestCell; ++size) {
    const SizeClass sizeClass = classOf(size);
    ASSERT_GE(cellSizeOf(sizeClass), size);
    ASSERT_TRUE(sizeClass == 0 || cellSizeOf(sizeClass - 1) < size) << size;
  }
}

TEST_F(HeapTest, EveryByteOfASpanLeadsToItsCell) {
  for (SizeClass sizeClass = 0; sizeClass < classCount; ++sizeClass) {
    const std::size_t size = cellSizeOf(sizeClass), spanBytes = spanBlocksOf(sizeClass) * blockSize;
    const Address span = addressOf(heap.allocate(numbers, size));
    for (std::size_t offset = 0; offset < spanBytes; ++offset) {
      const Address expected = offset < roundDown(spanBytes, size) ? span + roundDown(offset, size) : 0;
      ASSERT_EQ(heap.cellOf(pointerTo(span + offset)).begin, expected) << size << " at " << offset;
    }
  }
}

TEST_F(HeapTest, ExactlyTheUnmarkedCellsAreReused) {
  std::mt19937 random(1);
  for (SizeClass sizeClass = 0; sizeClass < classCount; ++sizeClass) {
    const std::size_t size = cellSizeOf(sizeClass), perSpan = spanBlocksOf(sizeClass) * blockSize / size;
    if (perSpan == 1) continue;
    std::vector<void*> survivors;
    std::set<void*> vacant;
    for (std::size_t span = 0; span < 6; ++span) {
      const std::size_t kept = random() % perSpan;
      for (std::size_t index = 0; index < perSpan; ++index) {
        void* cell = heap.allocate(numbers, size);
        if (index == kept || (perSpan > 16 && random() % 8 < span))
          survivors.push_back(cell);
        else
          vacant.insert(cell);
      }
    }
    collect(survivors);
    while (!vacant.empty()) ASSERT_EQ(vacant.erase(heap.allocate(numbers, size)), 1U) << size;
    collect({});
  }
  EXPECT_EQ(heap.usedBytes(), 0U);
}

// The steps are those of the inline path.
TEST_F(HeapTest, AThreadThatIsStoppedWhileItTakesACellGetsNoOtherFromThatLane) {
  for (const bool hasReadCell : {false, true}) {
    Lanes lanes;
    const auto cache = std::make_unique<ThreadCache>(lanes);
    abi::Lane& lane = lanes[manualPool(0)];
    ASSERT_EQ(takeListed(lane), 0);
    ASSERT_TRUE(cache->claimSpans(heap, manualPool(0)));
    const Address first = cache->refill(heap.space, manualPool(0));
    ASSERT_EQ(takeListed(lane), first + granule);

    const auto* entry = static_cast<const Address*>(lane.next);
    EXPECT_EQ(cache->retire(heap.space), blockSize - 2 * granule);
    if (hasReadCell) lane.next = entry + 1;
    EXPECT_EQ(takeListed(lane), 0);
    EXPECT_EQ(cache->refill(heap.space, manualPool(0)), 0);
  }
}

TEST_F(HeapTest, ALaneStaysEmptyWhenTheRestOfItsSpanIsFull) {
  using platform::VectorKind;
  for (const VectorKind kind : {VectorKind::narrow, VectorKind::medium, VectorKind::wide}) {
    if (kind > platform::widestVectors()) break;
    TestHeap own;
    own.manualPair();
    const Address first = own.space.addressOfBlock(own.cellOf(own.manualPair()).head);
    for (Address cell = first + 3 * granule; cell < first + blockSize; cell += granule)
      Space::setMark(own.space.block(own.space.blockAt(cell)), own.space.markOf(cell), own.space.markingEpoch());
    Lanes lanes;
    const auto cache = std::make_unique<ThreadCache>(lanes);
    Pool& pool = own.pools[manualPool(0)];
    own.space.extra(pool.first = pool.last = own.space.blockAt(first)).next = 0;
    ASSERT_TRUE(cache->claimSpans(own, manualPool(0)));

    platform::vectorsInUse = kind;
    abi::Lane& lane = lanes[manualPool(0)];
    EXPECT_EQ(cache->refill(own.space, manualPool(0)), first);
    EXPECT_EQ(takeListed(lane), first + granule);
    EXPECT_EQ(takeListed(lane), first + 2 * granule);
    EXPECT_EQ(cache->refill(own.space, manualPool(0)), 0);
    EXPECT_TRUE(isEndOfList(static_cast<const Address*>(lane.next)));
    platform::vectorsInUse = VectorKind::narrow;
  }
}

TEST_F(HeapTest, AMarkFromALongPastEpochDoesNotComeBack) {
  void* kept = heap.pair();
  void* dropped = heap.pair();
  collect({kept, dropped});
  for (int round = 0; round < 3 * Epoch::last; ++round) {
    collect({kept});
    ASSERT_FALSE(heap.isMarked(dropped)) << round;
    ASSERT_TRUE(heap.isMarked(kept));
  }
}

TEST_F(HeapTest, WipingOldMarksLeavesTheStates) {
  for (const SizeClass sizeClass : {SizeClass{0}, SizeClass{1}, laneClassCount}) {
    void *manual = heap.manual(sizeClass), *freed = heap.manual(sizeClass);
    heap.markFreed(heap.cellOf(freed));
    for (int round = 0; round < Epoch::last; ++round) collect({manual, freed});
    EXPECT_EQ(heap.space.stateOf(heap.cellOf(manual)), CellState::manual);
    EXPECT_EQ(heap.space.stateOf(heap.cellOf(freed)), CellState::freed);
    heap.markFreed(heap.cellOf(manual));
  }
}

TEST_F(HeapTest, ACellInheritsNoStateFromTheMarksOrStatesOfEarlierSpans) {
  std::mt19937 random(1);
  constexpr std::array<std::size_t, 9> sizes{16, 32, 48, 80, 512, 576, 5120, 40 * kib, 160 * kib};
  for (int round = 0; round < 400; ++round) {
    const std::size_t size = sizes[random() % sizes.size()];
    const bool frees = random() % 2 == 0;
    std::vector<void*> cells(divideUp(256 * kib, size));
    for (void*& object : cells) {
      const Cell cell = heap.cellOf(object = heap.allocate(numbers, size));
      ASSERT_EQ(heap.space.stateOf(cell), CellState::collected) << size << " in round " << round;
      if (frees) heap.markFreed(cell);
    }
    collect(cells);
    collect({});
  }
}

TEST_F(HeapTest, ChunksAreFaultedInAheadUpToTheFootprintAndUsedOnce) {
  constexpr std::size_t chunkCount = 8, size = 8 * kib;
  // With small pages, a chunk's last one is resident at its first cell only if it was faulted in ahead.
  madvise(pointerTo(heap.space.base()), heap.space.size(), MADV_NOHUGEPAGE);
  heap.freeBlocks.rank(chunkCount * chunkSize, false);
  std::set<void*> cells;
  std::vector<void*> all;
  std::size_t foundResident = 0;
  while (heap.usedBytes() < (chunkCount - 1) * chunkSize) {
    void* cell = all.emplace_back(heap.allocate("- 1 0 [] text", size));
    ASSERT_TRUE(cells.insert(cell).second);
    if (unsigned char state = 0; addressOf(cell) % chunkSize == 0) {
      ASSERT_EQ(mincore(pointerTo(addressOf(cell) + chunkSize - platform::pageSize), 1, &state), 0);
      foundResident += state & 1;
    }
    heap.freeBlocks.ahead.faultOneIn(heap.space);
    if (all.size() == 2 * chunkSize / size) {
      collect(all);
      EXPECT_GE(heap.freeBlocks.residentBytes(), heap.usedBytes() + 2 * chunkSize);
      heap.freeBlocks.rank(chunkCount * chunkSize, false);
    }
  }
  EXPECT_EQ(foundResident, chunkCount - 2); // Not the first fresh chunk after each ranking.
  EXPECT_LE(heap.space.chunks().size(), chunkCount);
}

TEST_F(HeapTest, FreedBuffersAskForACollectionJustBeforeTheNextWouldLoseItsPages) {
  constexpr std::size_t size = 5 * mib;
  for (int round = 0; round < 3; ++round) {
    std::size_t count = 0;
    for (; !heap.isCrowdedByRetired(size); ++count) {
      const Cell cell = heap.cellOf(heap.allocate(numbers, size));
      heap.markFreed(cell);
      heap.retireLarge(cell.head);
      ASSERT_NE(heap.space.block(cell.head).type, Types::discarded);
    }
    EXPECT_EQ(count, Heap::retiredAllowance / size);
    EXPECT_FALSE(heap.isCrowdedByRetired(Heap::retiredAllowance + size)); // No collection would help.
    collect({});
  }
}

TEST_F(HeapTest, LargeObjectsDoNotOverlapAndComeBackZeroed) {
  std::mt19937 random(2);
  std::vector<void*> live;
  for (int round = 0; round < 300; ++round) {
    const std::size_t size = largestCell + 1 + random() % (round % 10 == 0 ? 9 * mib : mib);
    auto* object = static_cast<char*>(heap.allocate(numbers, size));
    for (const void* other : live) ASSERT_TRUE(heap.cellOf(other).range().within(heap.cellOf(object).range()).empty());
    for (std::size_t at = 0; at < size; at += platform::pageSize) ASSERT_EQ(std::exchange(object[at], 1), 0);
    live.push_back(object);
    if (round % 7 != 0) continue;
    std::erase_if(live, [&](void*) { return random() % 3 == 0; });
    collect(live);
    if (round % 2 == 0)
      while (heap.freeBlocks.releaseSome(0)) {
      }
  }
  collect({});
  while (heap.freeBlocks.releaseSome(0)) {
  }
  EXPECT_EQ(heap.freeBlocks.residentBytes(), 0U);
}

TEST_F(HeapTest, TheLimitRefusesNewSpansButNotVacantCells) {
  heap.limit = 4 * blockSize;
  std::vector<void*> survivors;
  for (std::size_t count = 0; void* cell = heap.allocate(numbers, granule); ++count)
    if (count % 2 == 0) survivors.push_back(cell);
  EXPECT_EQ(survivors.size(), 2 * granulesPerBlock);
  collect(survivors);
  EXPECT_NE(heap.allocate(numbers, granule), nullptr);
  EXPECT_EQ(heap.allocate(numbers, 2 * granule), nullptr);
  EXPECT_EQ(heap.allocate(numbers, mib), nullptr);
}

} // namespace
} // namespace gleaner::heap
