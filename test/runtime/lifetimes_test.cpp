// The late marker and the order of finalizers, on random graphs.
#include "lifetimes/lifetimes.hpp"

#include <bitset>
#include <map>
#include <random>

#include "test_heap.hpp"

namespace gleaner::lifetimes {
namespace {

constexpr std::size_t nodeCount = 60;
using NodeSet = std::bitset<nodeCount>;

class Graph {
public:
  explicit Graph(unsigned seed) : random(seed) {
    for (Pair*& node : nodes) node = heap.pair();
    for (std::size_t from = 0; from < nodeCount; ++from)
      for (Pair** field : {&nodes[from]->first, &nodes[from]->second})
        if (const std::size_t to = random() % (nodeCount * (1 + seed % 3)); to < nodeCount) {
          *field = nodes[to];
          reaches[from][to] = true;
        }
    for (std::size_t via = 0; via < nodeCount; ++via)
      for (NodeSet& set : reaches)
        if (set[via]) set |= reaches[via];
  }

  std::mt19937 random;
  TestHeap heap;
  Lifetimes lifetimes{heap};
  std::array<Pair*, nodeCount> nodes{};
  std::array<NodeSet, nodeCount> reaches{};
};

TEST(Finalizers, EachRunsOnceAndBeforeWhatItReachesUnlessTheyShareACycle) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    const auto graph = std::make_unique<Graph>(seed);
    std::map<Address, std::size_t> waiting;
    for (std::size_t node = 0; node < nodeCount; ++node)
      if (graph->random() % 2 == 0) {
        waiting[addressOf(graph->nodes[node])] = node;
        graph->lifetimes.finalizers.add(Finalizer::ofDestructor(addressOf(graph->nodes[node]), 7, sizeof(Pair)));
      }
    graph->lifetimes.settleDead();
    while (const auto next = graph->lifetimes.finalizers.take()) {
      const auto entry = waiting.extract(next->object);
      ASSERT_TRUE(entry) << seed;
      const std::size_t node = entry.mapped();
      for (const auto [address, later] : waiting)
        ASSERT_TRUE(!graph->reaches[later][node] || graph->reaches[node][later]) << seed;
      for (std::size_t other = 0; other < nodeCount; ++other)
        ASSERT_TRUE(!graph->reaches[node][other] || graph->heap.isMarked(graph->nodes[other])) << seed;
      ASSERT_FALSE(graph->lifetimes.finalizers.cancel(next->object, 7));
    }
    ASSERT_TRUE(waiting.empty()) << seed;
  }
}

TEST(LateMarker, KeepsExactlyTheValuesWhoseHoldersAreBothReached) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    const auto graph = std::make_unique<Graph>(seed);
    LateMarker& marker = graph->lifetimes.marker;
    std::array<std::array<std::size_t, 3>, nodeCount> entries{};
    const auto at = [&](std::size_t node) { return addressOf(graph->nodes[node]); };
    for (auto& entry : entries) {
      for (std::size_t& node : entry) node = graph->random() % nodeCount;
      marker.keepWith(at(entry[0]), at(entry[1]), at(entry[2]));
    }
    NodeSet alive;
    for (std::size_t root = 0; root < 8; ++root) {
      marker.markFrom(at(root), [](Address) {});
      (alive |= graph->reaches[root]).set(root);
    }
    for (std::size_t round = 0; round < nodeCount; ++round)
      for (const auto [value, holder, other] : entries)
        if (alive[holder] && alive[other]) (alive |= graph->reaches[value]).set(value);
    for (std::size_t node = 0; node < nodeCount; ++node)
      ASSERT_EQ(graph->heap.isMarked(graph->nodes[node]), alive[node]) << seed;
  }
}

} // namespace
} // namespace gleaner::lifetimes
