// The marked objects and what holds each of them, for as long as a pause lasts. It stores the roots' edges and those
// that callbacks report, and finds the rest in the objects again each time.
#pragma once

#include "collector/observer.hpp"
#include "inspect/cell_set.hpp"
#include "inspect/labels.hpp"
#include "inspect/strings.hpp"
#include "lifetimes/lifetimes.hpp"
#include "platform/symbols.hpp"

namespace gleaner::inspect {

class LiveGraph {
public:
  struct Root {
    Strings::Id name;
    bool isConservative; // Its words may be left over. Those of a variable are taken at their word.
    std::size_t firstTarget, targetCount;
  };

  struct Edge {
    enum class Kind : std::uint8_t { word, traced, weakValue, weakTarget };

    Kind kind;
    Address target;
    std::size_t offset = 0; // Of a word in its cell.
  };

  LiveGraph(const heap::Heap& heap, Strings& strings) : heap_(heap), strings_(strings), cells_(heap.space) {}

  void build(collector::ForEachRoot forEachRoot, const platform::Symbols& symbols, lifetimes::Callbacks& callbacks);

  std::span<const Root> roots() const { return {roots_.begin(), roots_.end()}; }
  std::span<const Address> targetsOf(const Root& root) const { return {&targets_[root.firstTarget], root.targetCount}; }
  const CellSet& cells() const { return cells_; }
  std::size_t cellCount() const { return cellCount_; }
  std::size_t edgeCount() const { return edgeCount_ + targets_.size(); }

  template <class Visit> void forEachEdgeOf(const heap::Cell& cell, Visit visit) const {
    const auto visitIfLive = [&](Edge::Kind kind, const volatile void* pointer) {
      if (const Address target = liveCellAt(addressOf(pointer))) visit(Edge{kind, target});
    };
    forEachEdge(heap_, cell, [&](const heap::Cell& target, std::size_t offset) {
      if (target.begin != cell.begin && isLive(target)) visit(Edge{Edge::Kind::word, target.begin, offset});
    });
    const heap::Type& type = heap_.typeOf(cell);
    if (type.id == heap::Types::weak) {
      visitIfLive(Edge::Kind::weakTarget, pointerTo<gleaner_weak>(cell.begin)->target);
      visitIfLive(Edge::Kind::weakValue, pointerTo<gleaner_weak>(cell.begin)->value);
    } else if (!type.traced.empty()) {
      const Range reports = reportsOf_.get(cell.begin);
      for (std::size_t index = reports.begin; index < reports.end; ++index)
        visitIfLive(Edge::Kind::traced, pointerTo(reports_[index]));
    }
  }

private:
  // The set is a tenth of the size of the marks, and so more often in the cache.
  bool isLive(const heap::Cell& cell) const { return cells_.contains(cell.begin) || heap_.space.isMarked(cell); }

  Address liveCellAt(Address word) const {
    const auto cell = heap_.space.cellAt(heap::withoutTag(word));
    return cell && isLive(*cell) ? cell->begin : 0;
  }

  void addRoots(collector::ForEachRoot forEachRoot, const platform::Symbols& symbols);
  Strings::Id nameOf(roots::Origin origin, std::string_view variable, std::string_view module);
  void addUnreached(std::string_view name, FunctionRef<bool(const heap::Cell&)> select);
  void addTarget(Address cell);
  void addReachable();

  const heap::Heap& heap_;
  Strings& strings_;
  CellSet cells_;
  std::size_t cellCount_ = 0, edgeCount_ = 0;
  platform::Scratch<platform::PageVector<Root>> roots_;
  platform::Scratch<platform::PageVector<Address>> targets_, reports_, pending_, frontier_;
  platform::Scratch<platform::AddressMap<Range>> reportsOf_; // Indices into `reports_`.
};

} // namespace gleaner::inspect
