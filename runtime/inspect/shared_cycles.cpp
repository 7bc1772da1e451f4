#include "inspect/shared_cycles.hpp"

#include <algorithm>
#include <tuple>

namespace gleaner::inspect {

using abi::Ownership;

void SharedCycles::add(const heap::Cell& cell, const heap::Type& type) {
  if (type.pointers.isEmpty()) return;
  nodes_.push({.cell = cell.begin, .firstEdge = 0, .number = 0, .component = 0, .visit = 0, .cameBy = {}});
  if (type.id >= isChecked_.size()) isChecked_.resize(type.id + 1);
  if (!std::exchange(isChecked_[type.id], true))
    hasShared_ = hasShared_ || type.descriptor.contains(static_cast<char>(Ownership::shared));
}

void SharedCycles::findAmongAdded() {
  if (hasShared_ && nodes_.size() < UINT32_MAX) {
    findEdges();
    numbered_ = visits_ = 0;
    for (Index node = 0; node + 1 < nodes_.size(); ++node)
      if (nodes_[node].number == 0) searchFrom(node);
  }
  nodes_.clear();
  nodes_.trim();
  edges_.clear();
  edges_.trim();
}

void SharedCycles::findEdges() {
  for (Node& node : nodes_) {
    node.firstEdge = edges_.size();
    const auto cell = heap_.space.find(node.cell);
    const auto addEdge = [&](const heap::Cell& target, std::size_t offset) {
      if (heap_.space.isMarked(target)) return;
      const Labels::Id label = labels_.at(heap_.typeOf(*cell), offset);
      if (labels_[label].field.ownership == Ownership::borrowed) return;
      const Node* found = std::ranges::lower_bound(nodes_, target.begin, {}, &Node::cell);
      if (found != nodes_.end() && found->cell == target.begin)
        edges_.push({static_cast<Index>(found - nodes_.begin()), label});
    };
    if (cell) forEachEdge(heap_, *cell, addEdge);
  }
  nodes_.resize(nodes_.size() + 1);
  nodes_.back().firstEdge = edges_.size();
}

// The path-based search for strong components (Gabow, 2000), without recursion.
void SharedCycles::searchFrom(Index start) {
  const auto enter = [&](Index node) {
    nodes_[node].number = ++numbered_;
    path_.push(node);
    roots_.push(numbered_);
    frames_.push({node, 0});
  };
  for (enter(start); !frames_.empty();) {
    const auto [node, followed] = frames_.back();
    if (followed < edgesOf(node).size()) {
      const Index target = edgesOf(node)[frames_.back().followedEdges++].target;
      if (nodes_[target].number == 0) enter(target);
      while (nodes_[target].component == 0 && roots_.back() > nodes_[target].number) roots_.pop();
      continue;
    }
    frames_.pop();
    if (roots_.back() != nodes_[node].number) continue;
    Index* first = path_.end();
    do nodes_[*--first].component = roots_.back();
    while (*first != node);
    nameCyclesIn({first, path_.end()});
    path_.setEnd(first);
    roots_.pop();
  }
}

// One cycle through each field that has a shared_ptr into the component.
void SharedCycles::nameCyclesIn(std::span<const Index> component) {
  named_.clear();
  for (const Index node : component)
    for (const Edge edge : edgesOf(node))
      if (nodes_[edge.target].component == nodes_[node].component &&
          labels_[edge.label].field.ownership == Ownership::shared && !std::ranges::contains(named_, edge.label))
        addShortestCycle(node, edge);
}

void SharedCycles::addShortestCycle(Index holder, Edge edge) {
  ++visits_;
  const auto reach = [&](Index from, Edge by) {
    Node& node = nodes_[by.target];
    if (node.component != nodes_[holder].component || std::exchange(node.visit, visits_) == visits_) return;
    node.cameBy = {from, by.label};
    queue_.push(by.target);
  };
  queue_.clear();
  reach(holder, edge);
  for (std::size_t next = 0; nodes_[holder].visit != visits_; ++next)
    for (const Edge onward : edgesOf(queue_[next])) reach(queue_[next], onward);

  // A ring of many objects has only a few fields.
  const std::size_t first = named_.size();
  Index node = holder;
  do {
    const Edge back = nodes_[node].cameBy;
    if (!std::ranges::contains(named_.begin() + first, named_.end(), back.label)) named_.push(back.label);
    node = back.target;
  } while (node != holder);
  std::reverse(named_.begin() + first, named_.end());
  count({named_.begin() + first, named_.end()});
}

// The name begins with the type that the program allocated first, wherever the search entered the cycle.
void SharedCycles::count(std::span<Labels::Id> cycle) {
  const auto rank = [&](Labels::Id id) {
    return std::tuple(labels_[id].field.name.empty(), labels_[id].type, labels_[id].field.name);
  };
  std::ranges::rotate(cycle, std::ranges::min_element(cycle, {}, rank));
  const std::size_t begin = names_.size();
  for (const Labels::Id id : cycle) {
    const abi::Field& field = labels_[id].field;
    if (field.name.empty() && names_.size() > begin) continue;
    if (names_.size() > begin) names_.append(std::string_view(" -> "));
    names_.append(field.owner);
    if (!field.name.empty()) names_.append(std::string_view("::"));
    names_.append(field.name);
  }
  names_.push('\0');

  const std::string_view name = &names_[begin];
  Cycle* known = std::ranges::find_if(cycles_, [&](const Cycle& each) { return &names_[each.name] == name; });
  if (known == cycles_.end()) {
    cycles_.push({begin, 1});
  } else {
    ++known->count;
    names_.resize(begin);
  }
}

void SharedCycles::report() const {
  std::ranges::sort(cycles_, std::ranges::greater(), &Cycle::count);
  for (const Cycle& cycle : cycles_)
    gleaner::report("%zu %s of shared_ptr: %s", cycle.count, cycle.count == 1 ? "cycle" : "cycles",
                    &names_[cycle.name]);
}

void SharedCycles::forget() {
  cycles_.clear();
  names_.clear();
}

} // namespace gleaner::inspect
