#include "collector/auditor.hpp"

#include "base/report.hpp"

namespace gleaner::collector {

using namespace heap;

void Auditor::run() {
  const Space& space = heap_.space;
  space.forEachCell([](BlockIndex) { return true; },
                    [&](const Cell& cell) {
                      if (space.isMarked(cell)) scan(cell);
                    });
  while (!kept_.empty())
    if (const auto cell = space.find(kept_.pop())) scan(*cell);
}

void Auditor::scan(const Cell& cell) {
  const Space& space = heap_.space;
  if (heap_.typeOf(cell).id == Types::weak || space.stateOf(cell) == CellState::freed) return;
  const auto check = [&](Address at) {
    const auto target = space.cellAt(withoutTag(readWord(at)));
    if (!target || space.isMarked(*target) || space.stateOf(*target) == CellState::freed) return;
    reportOnce(cell, at, *target);
    marker_.markFrom(target->begin, [&](Address marked) { kept_.push(marked); });
  };
  heap_.sealed.forEachGap(cell.range(), [&](Range part) { Sieve(space.range()).forEach(part, check); });
}

void Auditor::reportOnce(const Cell& holder, Address at, const Cell& target) {
  const Type& type = heap_.typeOf(holder);
  const auto [owner, field, ownership] = type.fieldAt(at - holder.begin);
  // All the elements of an array in a field count as one place.
  if (std::exchange(wasReported_[field.empty() ? addressOf(&type) : addressOf(field.data())], true)) return;
  report("audit: %s%s%s, at offset %zu, is not scanned but holds the only address of a %s, which is kept",
         Shown(field.empty() ? type.name() : owner).text(), field.empty() ? "" : "::", Shown(field).text(),
         type.offsetInElement(at - holder.begin), Shown(heap_.typeOf(target).name()).text());
}

} // namespace gleaner::collector
