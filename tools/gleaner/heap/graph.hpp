// A heap snapshot in memory. Node 0 leads to the roots, and the objects follow those.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gleaner/abi/snapshot.hpp"

namespace gleaner::command::heap {

using Index = std::uint32_t;

struct Node {
  Index name;
  Index firstEdge;
  std::uint64_t size; // 0 for a root.
};

struct Edge {
  Index target;
  Index name : 29; // 0, the empty string, if it has only an index.
  abi::snapshot::EdgeType type : 3;

  bool isStrong() const { return type != abi::snapshot::EdgeType::weak; }
};
static_assert(sizeof(Edge) == 8);

struct Graph {
  static constexpr Index mostNames = 1 << 29;

  std::vector<Node> nodes; // Nodes with equal names have equal indices.
  std::vector<Edge> edges;
  std::vector<std::string> names;

  Index size() const { return static_cast<Index>(nodes.size()); }
  std::span<const Edge> edgesOf(Index node) const {
    return {edges.data() + nodes[node].firstEdge,
            edges.data() + (node + 1 < size() ? nodes[node + 1].firstEdge : edges.size())};
  }
};

// Throws a Failure that names the file and what is wrong with it.
Graph readGraph(const std::string& path);

} // namespace gleaner::command::heap
