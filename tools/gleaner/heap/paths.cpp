// `why`: what keeps the objects of a type alive.
#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdio>
#include <format>
#include <functional>
#include <unordered_map>

#include "failure.hpp"
#include "heap/commands.hpp"
#include "heap/graph.hpp"
#include "heap/progress.hpp"

namespace gleaner::command::heap {
namespace {

std::string folded(std::string_view text) {
  std::string result;
  for (const unsigned char letter : text)
    if (!std::isspace(letter)) result += static_cast<char>(std::tolower(letter));
  return result;
}

// Tries ever looser readings of what the user typed, and takes the first that fits any type.
Index findType(const Graph& graph, const Query& query) {
  std::vector<bool> isType(graph.names.size());
  for (const Node& node : graph.nodes)
    if (node.size > 0) isType[node.name] = true;

  const std::string typed = folded(query.type);
  const auto endsIn = [](const std::string& name, const std::string& end) {
    return name == end || name.ends_with("::" + end);
  };
  const std::initializer_list<std::function<bool(const std::string&)>> readings{
      [&](const std::string& name) { return name == query.type; },
      [&](const std::string& name) { return endsIn(name, query.type); },
      [&](const std::string& name) { return endsIn(folded(name), typed); },
      [&](const std::string& name) { return endsIn(folded(name), typed + "[]"); },
      [&](const std::string& name) { return folded(name).contains(typed); }};
  for (const auto& fits : readings) {
    std::vector<Index> found;
    for (Index name = 0; name < isType.size(); ++name)
      if (isType[name] && fits(graph.names[name])) found.push_back(name);
    if (found.size() == 1) return found[0];
    if (found.empty()) continue;
    constexpr std::size_t mostListed = 20;
    std::string message = std::format("'{}' could be any of {} types:", query.type, found.size());
    for (const Index name : std::span(found).first(std::min(found.size(), mostListed)))
      message += "\n  " + graph.names[name];
    throw Failure(message);
  }
  throw Failure("'" + query.path + "' has no object of type '" + query.type + "': `gleaner heap top` lists its types");
}

// The shortest path to each node, from a breadth-first search. A word on a stack may be a leftover, and goes with its
// frame in any case, so such roots come into it only for what no variable leads to.
class Paths {
public:
  explicit Paths(const Graph& graph) : graph_(graph), steps_(graph.size()) {
    order_.reserve(graph.size());
    steps_[0].shape = 1;
    for (const bool isLate : {false, true}) {
      const std::size_t first = order_.size();
      for (const Edge edge : graph.edgesOf(0))
        if (isConservative(edge.target) == isLate) reach(0, edge);
      searchFrom(first);
    }
  }

  // Nearest first.
  const std::vector<Index>& order() const { return order_; }

  // Equal for paths that differ only in how often a step repeats.
  std::size_t shapeOf(Index node) const { return steps_[node].shape; }

  std::string describe(Index node) const {
    std::vector<std::pair<Index, std::size_t>> runs; // The first node that a step leads to, and its repeats.
    for (Index each = node; steps_[each].from != 0; each = steps_[each].from)
      if (!runs.empty() && keyOf(each) == keyOf(runs.back().first))
        ++runs.back().second;
      else
        runs.emplace_back(each, 1);

    // A ring of two fields would otherwise fill the screen.
    constexpr std::size_t mostAtEachEnd = 10;
    std::string text;
    for (std::size_t index = runs.size(); index-- > 0;)
      if (index < mostAtEachEnd || runs.size() - index <= mostAtEachEnd)
        text += describeStep(runs[index].first) +
                (runs[index].second > 1 ? std::format(" ({} times)", runs[index].second) : "") + " -> ";
      else if (index == mostAtEachEnd)
        text += std::format("({} more) -> ", runs.size() - 2 * mostAtEachEnd);
    return text + nameOf(node);
  }

private:
  struct Step {
    Index from, edgeName;
    std::size_t shape; // 0 until it is reached.
  };

  const std::string& nameOf(Index node) const { return graph_.names[graph_.nodes[node].name]; }

  std::uint64_t keyOf(Index node) const {
    return std::uint64_t{graph_.nodes[steps_[node].from].name} << 32 | steps_[node].edgeName;
  }

  bool isConservative(Index root) const {
    const std::span<const Edge> edges = graph_.edgesOf(root);
    return !edges.empty() && graph_.names[edges[0].name] == abi::snapshot::conservative;
  }

  void searchFrom(std::size_t next) {
    for (Progress progress("Searching"); next < order_.size(); progress.update(++next, graph_.size()))
      for (const Edge edge : graph_.edgesOf(order_[next])) reach(order_[next], edge);
  }

  void reach(Index from, Edge edge) {
    if (!edge.isStrong() || steps_[edge.target].shape != 0) return;
    constexpr std::size_t multiplier = 0x9e37'79b9'7f4a'7c15;
    Step& step = steps_[edge.target] = {from, edge.name, steps_[from].shape};
    if (keyOf(edge.target) != keyOf(from))
      step.shape = (std::rotl(step.shape, 23) ^ keyOf(edge.target)) * multiplier | 1;
    order_.push_back(edge.target);
  }

  std::string describeStep(Index to) const {
    std::string holder = nameOf(steps_[to].from);
    const std::string& field = graph_.names[steps_[to].edgeName];
    if (field.empty()) return holder;
    if (field.contains("::")) return field;
    if (field.starts_with('(')) return holder + " " + field;
    if (holder.ends_with("[]")) holder.resize(holder.size() - 2);
    return holder + "::" + field;
  }

  const Graph& graph_;
  std::vector<Step> steps_;
  std::vector<Index> order_;
};

} // namespace

void showWhy(const Query& query) {
  const Graph graph = readGraph(query.path);
  const Index type = findType(graph, query);
  const Paths paths(graph);

  struct Group {
    Index nearest;
    std::size_t count;
  };
  std::vector<Group> groups;
  std::unordered_map<std::size_t, std::size_t> groupOf;
  std::size_t total = 0;
  for (const Index node : paths.order()) {
    if (graph.nodes[node].name != type || graph.nodes[node].size == 0) continue;
    const auto [known, isNew] = groupOf.try_emplace(paths.shapeOf(node), groups.size());
    if (isNew) groups.push_back({node, 0});
    ++groups[known->second].count;
    ++total;
  }
  if (groups.empty()) throw Failure("no root leads to an object of type '" + graph.names[type] + "'");

  std::puts(paths.describe(groups[0].nearest).c_str());
  if (groups.size() == 1) return;
  constexpr std::size_t mostShown = 3;
  std::ranges::sort(groups, {}, [&](const Group& group) { return std::pair(total - group.count, group.nearest); });
  std::printf("\nThat is the shortest path. The commonest, among all %zu objects:\n", total);
  for (const Group& group : std::span(groups).first(std::min(groups.size(), mostShown)))
    std::printf("%10zu  %s\n", group.count, paths.describe(group.nearest).c_str());
}

} // namespace gleaner::command::heap
