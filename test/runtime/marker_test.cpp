#include <random>
#include <vector>

#include "collector/mark_team.hpp"
#include "platform/threads.hpp"
#include "test_heap.hpp"

namespace gleaner::collector {
namespace {

class MarkerTest : public testing::Test {
protected:
  void markFrom(const void* root, std::size_t markers = 1) {
    team.leader().scanRoot({addressOf(&root), addressOf(&root + 1)});
    EXPECT_TRUE(team.work(markers, never));
  }

  void rescanAll(Bits heap::Chunk::* blocks) {
    team.leader().addRescan(heap.space.rangeOfChunks(0, heap.space.chunks().size()), blocks);
    EXPECT_TRUE(team.work(1, never));
  }

  // Helper threads outlive the test.
  TestHeap& heap = *new TestHeap;
  MarkTeam& team = *new MarkTeam(heap, *new bool(false), nullptr, nullptr);
};

TEST_F(MarkerTest, AListOfMillionsNeedsNoRecursion) {
  const Pair* unreachable = heap.pair();
  Pair* const last = heap.pair();
  Pair* first = last;
  for (int i = 1; i < 3'000'000; ++i) first = heap.pair(first);
  markFrom(first);
  EXPECT_TRUE(heap.isMarked(last));
  EXPECT_FALSE(heap.isMarked(unreachable));
  EXPECT_EQ(team.takeTotals().markedBytes, 3'000'000 * sizeof(Pair));
}

TEST_F(MarkerTest, AWordIntoTheMiddleOfAWideArrayMarksAllThatItHolds) {
  constexpr std::size_t count = 1'000'000;
  auto** array = static_cast<Pair**>(heap.allocate("e 16 0 [p0] PointerAndNumber", count * sizeof(Pair*)));
  for (std::size_t i = 0; i < count; ++i) array[i] = heap.pair();
  markFrom(reinterpret_cast<char*>(array + count / 2) + 3);
  for (std::size_t i = 0; i < count; ++i) ASSERT_EQ(heap.isMarked(array[i]), i % 2 == 0) << i;
}

TEST_F(MarkerTest, ARootIsFoundAtEveryPositionAndUnderAnyTag) {
  for (std::size_t position = 0; position < 20; ++position) {
    std::array<Address, 20> words{};
    const Pair *held = heap.pair(), *outside = heap.pair();
    words.front() = words.back() = addressOf(outside);
    words[position] = addressOf(held) | (position * 3001) << platform::addressBits;
    team.leader().scanRoot({addressOf(words.data()) + 1, addressOf(words.data() + words.size()) - 1});
    EXPECT_EQ(heap.isMarked(held), position > 0 && position < 19) << position;
    EXPECT_FALSE(heap.isMarked(outside));
  }
}

TEST_F(MarkerTest, OnlyATaggedWordAmidRandomBytesThatPointsFarIntoACellIsPassedOver) {
  constexpr std::size_t size = 8 * kib;
  std::mt19937 random(1);
  for (const bool hasAllFlows : {true, false}) {
    heap.types.hasAllFlows = hasAllFlows;
    heap.widenTypes();
    // Around the end of a page.
    for (std::size_t position = size / 2 - platform::lineSize; position < size / 2 + platform::lineSize; ++position) {
      const auto keeps = [&](std::size_t depth, Address tag, unsigned byteValues) {
        const void* target = heap.allocate("- 8 0 [] long", size);
        const Address word = (addressOf(target) + depth) | tag << 48;
        auto* holder = static_cast<std::uint8_t*>(heap.allocate("e 1 0 [b0x1] char", size));
        std::generate_n(holder, size, [&] { return static_cast<std::uint8_t>(random() % byteValues); });
        std::memcpy(holder + position, &word, wordSize);
        markFrom(holder);
        return heap.isMarked(target);
      };
      EXPECT_TRUE(keeps(4 * kib - 1, 0xabcd, 256) && keeps(size - 1, 0, 256) && keeps(size - 1, 0xabcd, 32))
          << position;
      for (const Address tag : {0x1, 0x100, 0xffff}) EXPECT_EQ(keeps(4 * kib, tag, 256), !hasAllFlows) << position;
    }
  }
}

TEST_F(MarkerTest, ManualCellsOfEverySizeKeepWhatTheyPointToUntilTheyAreFreed) {
  struct Holder {
    void* cell;
    const Pair* held;
    bool isFreed;
  };
  std::mt19937 random(1);
  std::vector<Holder> holders;
  for (heap::SizeClass sizeClass = 0; sizeClass < heap::classCount; ++sizeClass)
    for (std::size_t index = 0; index < (sizeClass < heap::laneClassCount ? 300 : 12); ++index) {
      const std::size_t last = heap::cellSizeOf(sizeClass) - wordSize;
      const std::array<std::size_t, 3> offsets{0, last, random() % last};
      holders.push_back({heap.manual(sizeClass), heap.pair(), false});
      std::memcpy(static_cast<char*>(holders.back().cell) + offsets[index % 3], &holders.back().held, wordSize);
    }
  for (int epoch = 0; epoch < 3; ++epoch) {
    std::size_t liveBytes = 0;
    for (Holder& holder : holders) {
      holder.isFreed = holder.isFreed || random() % 3 == 0;
      holder.isFreed ? heap.markFreed(heap.cellOf(holder.cell))
                     : void(liveBytes += heap.cellOf(holder.cell).size + sizeof(Pair));
    }
    heap.space.prepareNextEpoch();
    heap.space.beginNextEpoch();
    rescanAll(&heap::Chunk::manual);
    heap.space.settleMarks();
    EXPECT_EQ(team.takeTotals().markedBytes, liveBytes);
    for (const Holder& holder : holders) {
      ASSERT_EQ(heap.isMarked(holder.cell), !holder.isFreed);
      ASSERT_EQ(heap.isMarked(holder.held), !holder.isFreed) << heap.cellOf(holder.cell).size;
    }
  }
}

TEST_F(MarkerTest, ALargeRootIsScannedWholeHoweverShortThePause) {
  platform::inspectThreadLibrary();
  team.recruit(2);
  // A pointer lies across each place where the root may be cut.
  std::vector<char> root(8 * mib);
  std::vector<Pair*> targets;
  for (std::size_t cut = 64 * kib; cut < root.size(); cut += 64 * kib)
    std::memcpy(&root[cut - 1 - targets.size() % 7], static_cast<void*>(&targets.emplace_back(heap.pair())), wordSize);
  const Pair* unreachable = heap.pair();
  team.addRoot({addressOf(root.data()), addressOf(root.data() + root.size())});
  team.work(3, Time::min());
  EXPECT_TRUE(std::ranges::all_of(targets, [&](const Pair* target) { return heap.isMarked(target); }));
  EXPECT_TRUE(team.work(3, never));
  EXPECT_FALSE(heap.isMarked(unreachable));
}

TEST_F(MarkerTest, MarkersInParallelReachExactlyWhatOneDoes) {
  std::mt19937 random(3);
  std::vector<Pair*> reachable(1'000'000), unreachable;
  for (Pair*& node : reachable) {
    node = heap.pair();
    unreachable.push_back(heap.pair(node));
  }
  std::ranges::shuffle(reachable, random);
  for (std::size_t i = 0; i < reachable.size(); ++i)
    *reachable[i] = {reachable[(i + 1) % reachable.size()], reachable[random() % reachable.size()]};

  platform::inspectThreadLibrary();
  team.recruit(3);
  ASSERT_EQ(team.helperCount(), 3U);
  markFrom(reachable.front(), 4);
  EXPECT_TRUE(std::ranges::all_of(reachable, [&](const Pair* node) { return heap.isMarked(node); }));
  EXPECT_TRUE(std::ranges::none_of(unreachable, [&](const Pair* node) { return heap.isMarked(node); }));
}

TEST_F(MarkerTest, ARescanFollowsMarkedAndManualObjectsOnly) {
  Pair *old = heap.pair(), *unmarked = heap.pair(), *manual = heap.manualPair(), *freed = heap.manualPair();
  markFrom(old);
  for (Pair* holder : {old, unmarked, manual, freed}) holder->second = heap.pair();
  heap.markFreed(heap.cellOf(freed));

  rescanAll(&heap::Chunk::manual);
  EXPECT_TRUE(heap.isMarked(manual->second));
  EXPECT_FALSE(heap.isMarked(old->second));
  rescanAll(&heap::Chunk::scannable);
  EXPECT_TRUE(heap.isMarked(old->second));
  EXPECT_FALSE(heap.isMarked(unmarked->second) || heap.isMarked(freed) || heap.isMarked(freed->second));
}

TEST_F(MarkerTest, APointerBetweenFreedObjectsIsClearedOnlyInAPause) {
  Pair *live = heap.pair(), *next = heap.pair(), *dangling = heap.pair(next, live);
  heap.markFreed(heap.cellOf(dangling));
  heap.markFreed(heap.cellOf(next));
  markFrom(dangling);
  EXPECT_EQ(dangling->first, next);

  team.leader().isInPause = true;
  EXPECT_TRUE(team.work(1, never));
  EXPECT_EQ(dangling->first, nullptr);
  EXPECT_FALSE(heap.isMarked(next));
  EXPECT_TRUE(dangling->second == live && heap.isMarked(live));
}

} // namespace
} // namespace gleaner::collector
