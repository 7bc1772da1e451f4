// Holds a collection at each phase while the program acts.
#include "collector/collector.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "collector/verifier.hpp"
#include "test_heap.hpp"

namespace gleaner::collector {
namespace {

using Kind = Collector::Kind;

// With one marker, nothing happens between steps. The tests' own vectors are in the process's malloc, which is no root.
struct World {
  explicit World(bool tracking) : options{.markers = 1, .stressPeriod = 1, .verify = true, .tracking = tracking} {
    platform::inspectThreadLibrary();
    EXPECT_TRUE(threads.addThisThread(64 * kib));
    heap.cache = &roots::thisThread.thread->cache;
    collector.start();
  }

  TestHeap heap;
  roots::Threads threads;
  Options options;
  Collector collector{heap, threads, options};
};

// Each world gets a thread, whose lanes and stack start clean.
void inNewWorld(bool tracking, const std::function<void(World&)>& body) {
  std::thread([&] { body(*new World(tracking)); }).join();
}

std::size_t countMarked(const TestHeap& heap, const std::vector<Pair*>& objects) {
  return std::ranges::count_if(objects, [&](const Pair* object) { return heap.isMarked(object); });
}

// The program moves objects from new holders to old ones, and hands others from old holders to new.
class Rewiring {
public:
  static constexpr std::size_t count = 2000;

  explicit Rewiring(World& world) : heap_(world.heap), root_(heap_.manualPair()) {
    for (std::size_t i = 0; i < count; ++i) old_.push_back(root_->first = heap_.pair(root_->first, heap_.pair()));
    // The old objects end up in a chunk that allocation has left, and that is write-protected.
    for (std::size_t i = 0; i < 3 * heap::chunkSize / sizeof(Pair); ++i) root_->second = heap_.pair(root_->second);
    world.collector.collect();
  }

  void act() {
    for (Pair* holder : old_) {
      kept.push_back(holder->second);
      holder->second = heap_.pair(holder->second);
      kept.push_back(holder->second);
      dropped.push_back(heap_.pair(holder));
    }
  }

  std::vector<Pair*> kept, dropped;

private:
  TestHeap& heap_;
  Pair* root_;
  std::vector<Pair*> old_;
};

class PhaseTest : public testing::TestWithParam<std::tuple<bool, Kind, int>> {};

TEST_P(PhaseTest, WhatTheProgramStoresSurvivesAndWhatItDropsDies) {
  const auto [tracking, kind, stepsBefore] = GetParam();
  inNewWorld(tracking, [&](World& world) {
    Rewiring program(world);
    for (int step = 0; step < stepsBefore; ++step) {
      if (step % 2 == 0) world.heap.pair(); // Gives each pause something to hand over.
      // Without tracking, every step is a whole collection.
      EXPECT_EQ(world.collector.step(kind), world.heap.writtenPages.isTracking());
    }
    program.act();
    while (world.collector.step(kind)) {
    }
    EXPECT_EQ(countMarked(world.heap, program.kept), program.kept.size());
    EXPECT_LT(countMarked(world.heap, program.dropped), Rewiring::count / 100);
  });
}

INSTANTIATE_TEST_SUITE_P(Collector, PhaseTest,
                         testing::Combine(testing::Bool(), testing::Values(Kind::young, Kind::full),
                                          testing::Range(0, 5)));

TEST(Collector, OnlyAFullCollectionReclaimsOldObjects) {
  inNewWorld(true, [](World& world) {
    std::vector<Pair*> holders, objects;
    for (int i = 0; i < 1000; ++i) {
      holders.push_back(world.heap.manualPair());
      objects.push_back(holders.back()->first = world.heap.pair());
    }
    world.collector.collect();
    if (!world.heap.writtenPages.isTracking()) GTEST_SKIP() << "the kernel does not track writes";
    for (Pair* holder : holders) holder->first = nullptr;
    while (world.collector.step(Kind::young)) {
    }
    EXPECT_EQ(countMarked(world.heap, objects), objects.size());
    while (world.collector.step(Kind::full)) {
    }
    EXPECT_LT(countMarked(world.heap, objects), 10U);
  });
}

TEST(Collector, BothSidesOfAForkFinishTheCollectionUnderWay) {
  inNewWorld(true, [](World& world) {
    Rewiring program(world);
    world.collector.step(Kind::full);
    program.act();
    world.collector.beforeFork();
    const pid_t child = fork();
    child == 0 ? world.collector.afterForkInChild() : world.collector.afterForkInParent();
    int status = 0;
    if (child != 0) waitpid(child, &status, 0); // So that the child could steal the parent's written pages.
    while (world.collector.step(Kind::full)) {
    }
    const bool allKept = countMarked(world.heap, program.kept) == program.kept.size();
    if (child == 0) _exit(allKept ? 0 : 1);
    EXPECT_TRUE(allKept);
    EXPECT_EQ(status, 0);
  });
}

TEST(VerifierDeathTest, ReportsAReachableObjectThatIsNotMarked) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto loseAMark = [](World& world) {
    Pair* holder = world.heap.manualPair()->first = world.heap.pair();
    holder->second = world.heap.pair();
    world.collector.collect();
    world.heap.space.markOf(addressOf(holder->second)) = 0;
    Verifier(world.heap).check(world.threads, {});
  };
  EXPECT_DEATH(inNewWorld(false, loseAMark), "held by the word at .*, at offset 8 in .* Pair");
}

// Roots are copied in pieces, and the pointer is put at each place around the end of one.
TEST(VerifierDeathTest, JudgesRootsAsTheMarkerSawThem) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  TestHeap heap;
  const roots::Threads threads;
  const Address unmarked = addressOf(heap.pair());
  for (const std::size_t offset : {16 * kib - 8, 16 * kib - 7, 16 * kib - 1, 16 * kib}) {
    std::vector<char> root(20 * kib);
    const Range range{addressOf(root.data()), addressOf(root.data() + root.size())};
    std::size_t seen = 0;
    const auto mark = [&](Range copy) {
      heap::Sieve(heap.space.range()).forEach(copy, [&](Address at) { seen += heap::readWord(at) == unmarked; });
    };
    Verifier verifier(heap);
    verifier.copyRoot(range, mark);
    std::memcpy(&root[offset], &unmarked, sizeof unmarked);
    verifier.check(threads, {});
    verifier.copyRoot(range, mark);
    EXPECT_EQ(seen, 1);
    EXPECT_DEATH(verifier.check(threads, {}), "held by the root");
  }
}

} // namespace
} // namespace gleaner::collector
