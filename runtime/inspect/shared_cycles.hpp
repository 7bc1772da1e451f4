// Names the cycles of shared_ptr among leaked objects. The members of a cycle all die in one collection.
#pragma once

#include "inspect/labels.hpp"

namespace gleaner::inspect {

class SharedCycles {
public:
  explicit constexpr SharedCycles(const heap::Heap& heap) : heap_(heap) {}

  // In a pause: add the leaked cells by rising address, and then search them.
  void add(const heap::Cell& cell, const heap::Type& type);
  void findAmongAdded();

  void report() const;
  void forget();

private:
  using Index = std::uint32_t;

  struct Edge {
    Index target;
    Labels::Id label;
  };

  struct Node {
    Address cell;
    std::size_t firstEdge;
    Index number;    // In the depth-first search, counting from 1.
    Index component; // The number of its first node, or 0 while that is unfinished.
    Index visit;     // The last breadth-first search that reached it,
    Edge cameBy;     // and from where.
  };

  struct Frame {
    Index node, followedEdges;
  };

  struct Cycle {
    std::size_t name; // Where it begins in `names_`.
    std::size_t count;
  };

  std::span<const Edge> edgesOf(Index node) const {
    return {edges_.begin() + nodes_[node].firstEdge, edges_.begin() + nodes_[node + 1].firstEdge};
  }
  void findEdges();
  void searchFrom(Index start);
  void nameCyclesIn(std::span<const Index> component);
  void addShortestCycle(Index holder, Edge edge);
  void count(std::span<Labels::Id> cycle);

  const heap::Heap& heap_;
  Labels labels_;
  platform::PageVector<bool> isChecked_; // By type: whether `hasShared_` takes it into account.
  bool hasShared_ = false;               // Some type that has leaked holds a shared_ptr.

  // Scratch for one collection.
  platform::PageVector<Node> nodes_; // With one more, for where the edges end.
  platform::PageVector<Edge> edges_; // Those that own their target.
  platform::PageVector<Index> path_, roots_, queue_;
  platform::PageVector<Frame> frames_;
  platform::PageVector<Labels::Id> named_; // In the cycles of one component.
  Index numbered_ = 0, visits_ = 0;

  platform::PageVector<Cycle> cycles_;
  platform::PageVector<char> names_;
};

} // namespace gleaner::inspect
