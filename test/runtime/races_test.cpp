// The structures that threads share, for ThreadSanitizer to watch.
#include <set>
#include <thread>
#include <vector>

#include "collector/deferral.hpp"
#include "collector/mark_team.hpp"
#include "platform/threads.hpp"
#include "test_heap.hpp"

namespace gleaner::collector {
namespace {

// Helper threads outlive a test, and so must its heap.
TEST(Races, ThreadsClaimCellsAndInternTypesWhileMarkersShareWork) {
  constexpr int threadCount = 3, cellsEach = 60'000;
  auto& heap = *new TestHeap;
  auto& team = *new MarkTeam(heap, *new bool(false), nullptr, nullptr);
  std::vector<Pair*> nodes(1 << 18);
  for (std::size_t index = nodes.size(); index-- > 1;)
    nodes[index] = 2 * index < nodes.size() ? heap.pair(nodes[2 * index], nodes[2 * index + 1]) : heap.pair();

  std::vector<std::vector<Address>> claimed(threadCount);
  std::vector<std::jthread> threads;
  threads.reserve(threadCount);
  for (std::vector<Address>& cells : claimed)
    threads.emplace_back([&] {
      heap::Lanes lanes{};
      const auto cache = std::make_unique<heap::ThreadCache>(lanes);
      for (int count = 0; count < cellsEach; ++count) {
        const heap::PoolId pool = heap::manualPool(count % 5);
        Address cell = cache->refill(heap.space, pool, 1);
        while (!cell && cache->claimSpans(heap, pool)) cell = cache->refill(heap.space, pool, 1);
        cells.push_back(cell);
        if (count % 3 == 0) heap.markFreed(heap.cellOf(pointerTo(cell)));
        if (count % 1000 != 0) continue;
        const std::scoped_lock guard(heap.lock);
        heap.types.intern("- 8 0 [p0] T" + std::to_string(count));
      }
    });

  platform::inspectThreadLibrary();
  team.recruit(3);
  team.leader().scanRoot({addressOf(&nodes[1]), addressOf(&nodes[2])});
  while (!team.work(4, Clock::now() + 200us)) team.waitUntilIdle(Clock::now() + 200us);
  threads.clear();

  EXPECT_TRUE(std::all_of(nodes.begin() + 1, nodes.end(), [&](const Pair* node) { return heap.isMarked(node); }));
  std::set<Address> distinct;
  for (const std::vector<Address>& cells : claimed) distinct.insert(cells.begin(), cells.end());
  EXPECT_EQ(distinct.size(), threadCount * cellsEach);
}

TEST(Races, NoCollectionOverlapsADeferringScope) {
  roots::Threads known;
  Deferral deferral(known);
  long guarded = 0; // Scopes read it, and collections write it.
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads)
    thread = std::jthread([&](const std::stop_token& stop) {
      ASSERT_TRUE(known.addThisThread({}));
      Deferral::Scopes& own = roots::thisThread.thread->deferredScopes;
      while (!stop.stop_requested()) {
        if (!own.change_quickly(1)) deferral.finishEntering(own);
        EXPECT_EQ(guarded % 2, 0);
        if (!own.change_quickly(-1)) deferral.finishLeaving(own);
      }
    });
  for (int collections = 0; collections < 300; ++collections) {
    while (!deferral.tryClose()) deferral.waitForScopes(Clock::now() + 1s);
    ++guarded;
    std::this_thread::yield();
    ++guarded;
    deferral.reopen();
    std::this_thread::sleep_for(100us); // For the records to become quick again.
  }
}

} // namespace
} // namespace gleaner::collector
