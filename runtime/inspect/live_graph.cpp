#include "inspect/live_graph.hpp"

#include <array>
#include <cstdio>
#include <tuple>

namespace gleaner::inspect {

using roots::Origin;

void LiveGraph::build(collector::ForEachRoot forEachRoot, const platform::Symbols& symbols,
                      lifetimes::Callbacks& callbacks) {
  for (const Address cell : callbacks.tracedCells()) {
    const std::size_t first = reports_.size();
    callbacks.trace(cell, reports_);
    reportsOf_[cell] = {first, reports_.size()};
  }
  addRoots(forEachRoot, symbols);
  addReachable();
  // Every manual block is a root, but a variable that leads to one says more.
  addUnreached("manual blocks",
               [&](const heap::Cell& cell) { return heap_.space.stateOf(cell) == heap::CellState::manual; });
  addUnreached("finalizers", [](const heap::Cell&) { return true; });
  cellCount_ = cells_.number();
}

void LiveGraph::addRoots(collector::ForEachRoot forEachRoot, const platform::Symbols& symbols) {
  std::optional<std::tuple<Origin, const char*, const char*>> last;
  forEachRoot([&](Range range, Origin origin) {
    heap::Sieve(heap_.space.range()).forEach(range, [&](Address at) {
      const Address cell = liveCellAt(heap::readWord(at));
      if (!cell) return;
      const bool isGlobal = origin.kind == Origin::Kind::globals;
      const std::string_view variable = isGlobal ? symbols.variableAt(at) : "";
      const std::string_view module = isGlobal ? symbols.moduleAt(at) : "";
      if (const std::tuple place(origin, variable.data(), module.data()); std::exchange(last, place) != place)
        roots_.push({nameOf(origin, variable, module), variable.empty(), targets_.size(), 0});
      addTarget(cell);
    });
  });
}

Strings::Id LiveGraph::nameOf(Origin origin, std::string_view variable, std::string_view module) {
  std::array<char, 32> thread{"the main thread"};
  if (origin.thread != platform::processId()) std::snprintf(thread.data(), thread.size(), "thread %d", origin.thread);
  switch (origin.kind) {
  case Origin::Kind::globals:
    return variable.empty() ? strings_.add({"globals of ", module}) : strings_.addSymbol(variable);
  case Origin::Kind::threadLocals:
    return strings_.add({"thread-locals of ", thread.data()});
  case Origin::Kind::stack:
    return strings_.add({"stack of ", thread.data()});
  case Origin::Kind::mappings:
    return strings_.add({"mapped memory"});
  case Origin::Kind::lifetimes:
    break;
  }
  return strings_.add({"root sources, epoll and due finalizers"});
}

void LiveGraph::addUnreached(std::string_view name, FunctionRef<bool(const heap::Cell&)> select) {
  const std::size_t first = targets_.size();
  const auto addIfUnreached = [&](const heap::Cell& cell) {
    if (!heap_.space.isMarked(cell) || cells_.contains(cell.begin) || !select(cell)) return;
    if (targets_.size() == first) roots_.push({strings_.add({name}), false, first, 0});
    addTarget(cell.begin);
    addReachable();
  };
  heap_.space.forEachCell([](heap::BlockIndex) { return true; }, addIfUnreached);
}

// To the newest root.
void LiveGraph::addTarget(Address cell) {
  targets_.push(cell);
  ++roots_.back().targetCount;
  if (cells_.insert(cell)) pending_.push(cell);
}

// Breadth first, so that the objects to come can be fetched.
void LiveGraph::addReachable() {
  constexpr std::size_t lookAhead = 16;
  const auto follow = [&](const Edge& edge) {
    ++edgeCount_;
    if (edge.kind != Edge::Kind::weakTarget && cells_.insert(edge.target)) pending_.push(edge.target);
  };
  for (; !pending_.empty(); frontier_.clear()) {
    frontier_.swap(pending_);
    for (std::size_t index = 0; index < frontier_.size(); ++index) {
      if (index + lookAhead < frontier_.size()) __builtin_prefetch(pointerTo(frontier_[index + lookAhead]));
      if (const auto holder = heap_.space.find(frontier_[index])) forEachEdgeOf(*holder, follow);
    }
  }
}

} // namespace gleaner::inspect
