// An object retains those that it dominates: every path to them from the roots passes through it. The dominators come
// from Lengauer and Tarjan's algorithm (1979) with simple linking, and without recursion, as a list may be very long.
#include "heap/retention.hpp"

#include <numeric>
#include <utility>

#include "heap/progress.hpp"

namespace gleaner::command::heap {
namespace {

constexpr Index none = UINT32_MAX;

// Apart from `nodeOf_`, all is in terms of the order in which a depth-first search reaches the nodes.
class Dominators {
public:
  explicit Dominators(const Graph& graph) : graph_(graph) {
    listPredecessors(search());
    solve();
  }

  Index size() const { return static_cast<Index>(nodeOf_.size()); }
  const Node& node(Index number) const { return graph_.nodes[nodeOf_[number]]; }
  Index dominatorOf(Index number) const { return dominator_[number]; } // Always a smaller number.

private:
  struct Vertex {
    Index ancestor; // In the forest of the vertices that are done. At first, the parent in the search.
    Index best;     // On the way to that ancestor, the vertex with the least semidominator.
    Index semidominator;
  };

  // Returns each node's number.
  std::vector<Index> search() {
    struct Frame {
      Index number, nextEdge;
    };
    std::vector<Index> numberOf(graph_.size(), none);
    std::vector<Frame> frames;
    const auto enter = [&](Index node, Index parent) {
      numberOf[node] = size();
      frames.push_back({size(), 0});
      vertices_.push_back({parent, size(), size()});
      nodeOf_.push_back(node);
    };
    vertices_.reserve(graph_.size());
    nodeOf_.reserve(graph_.size());
    Progress progress("Searching");
    for (enter(0, 0); !frames.empty(); progress.update(size(), graph_.size())) {
      const Index number = frames.back().number;
      const std::span<const Edge> edges = graph_.edgesOf(nodeOf_[number]);
      if (frames.back().nextEdge == edges.size())
        frames.pop_back();
      else if (const Edge edge = edges[frames.back().nextEdge++]; edge.isStrong() && numberOf[edge.target] == none)
        enter(edge.target, number);
    }
    return numberOf;
  }

  void listPredecessors(const std::vector<Index>& numberOf) {
    const auto forEachEdge = [&](auto visit) {
      for (Index node = 0; node < graph_.size(); ++node)
        for (const Edge edge : graph_.edgesOf(node))
          if (edge.isStrong() && numberOf[node] != none) visit(numberOf[node], numberOf[edge.target]);
    };
    firstPredecessor_.resize(size() + 1);
    forEachEdge([&](Index, Index to) { ++firstPredecessor_[to]; });
    std::partial_sum(firstPredecessor_.begin(), firstPredecessor_.end(), firstPredecessor_.begin());
    predecessors_.resize(firstPredecessor_.back());
    forEachEdge([&](Index from, Index to) { predecessors_[--firstPredecessor_[to]] = from; });
  }

  // The vertices above `current` are done, and so are linked to their ancestors.
  Index bestAbove(Index vertex, Index current) {
    if (vertex <= current) return vertex;
    for (Index each = vertex; vertices_[each].ancestor > current; each = vertices_[each].ancestor)
      path_.push_back(each);
    for (; !path_.empty(); path_.pop_back()) {
      Vertex& lower = vertices_[path_.back()];
      const Vertex& upper = vertices_[lower.ancestor];
      if (vertices_[upper.best].semidominator < vertices_[lower.best].semidominator) lower.best = upper.best;
      lower.ancestor = upper.ancestor;
    }
    return vertices_[vertex].best;
  }

  void solve() {
    // Those that wait for each vertex, because it is their semidominator. Until then, `dominator_` links them.
    std::vector<Index> firstWaiting(size(), none);
    dominator_.resize(size());
    Progress progress("Finding what retains what");
    for (Index current = size(); current-- > 0; progress.update(size() - current, size())) {
      for (Index waiting = firstWaiting[current]; waiting != none;) {
        const Index best = bestAbove(waiting, current);
        waiting = std::exchange(dominator_[waiting], vertices_[best].semidominator < current ? best : current);
      }
      if (current == 0) break;
      Index& semidominator = vertices_[current].semidominator;
      for (Index index = firstPredecessor_[current]; index < firstPredecessor_[current + 1]; ++index)
        semidominator = std::min(semidominator, vertices_[bestAbove(predecessors_[index], current)].semidominator);
      dominator_[current] = std::exchange(firstWaiting[semidominator], current);
    }
    for (Index vertex = 1; vertex < size(); ++vertex)
      if (dominator_[vertex] != vertices_[vertex].semidominator) dominator_[vertex] = dominator_[dominator_[vertex]];
    vertices_ = std::vector<Vertex>();
    firstPredecessor_ = predecessors_ = std::vector<Index>();
  }

  const Graph& graph_;
  std::vector<Index> nodeOf_, dominator_, firstPredecessor_, predecessors_, path_;
  std::vector<Vertex> vertices_;
};

} // namespace

std::vector<std::uint64_t> retainedByName(const Graph& graph) {
  const Dominators tree(graph);
  std::vector<std::uint64_t> retained(tree.size());
  std::vector<Index> firstChild(tree.size(), none), nextSibling(tree.size(), none);
  for (Index vertex = tree.size() - 1; vertex > 0; --vertex) {
    retained[tree.dominatorOf(vertex)] += retained[vertex] += tree.node(vertex).size;
    nextSibling[vertex] = std::exchange(firstChild[tree.dominatorOf(vertex)], vertex);
  }

  // A walk of the tree, which knows how many objects of each name are above it. A variable may have a type's name.
  std::vector<std::uint64_t> totals(graph.names.size());
  std::vector<Index> above(graph.names.size());
  for (Index vertex = 0;;) {
    if (const Index child = firstChild[vertex]; child != none) {
      firstChild[vertex] = nextSibling[child];
      vertex = child;
      if (const Node& node = tree.node(child); node.size > 0 && above[node.name]++ == 0)
        totals[node.name] += retained[child];
    } else if (vertex != 0) {
      if (const Node& node = tree.node(vertex); node.size > 0) --above[node.name];
      vertex = tree.dominatorOf(vertex);
    } else {
      return totals;
    }
  }
}

} // namespace gleaner::command::heap
