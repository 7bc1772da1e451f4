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
  const abi::Descriptor descriptor = parseDescriptor(type.descriptor);
  const std::size_t offset = (at - holder.begin + type.elementSize - type.cookie % type.elementSize) % type.elementSize;
  const std::string_view field = descriptor.fieldAt(offset), name = descriptor.typeName();
  // All the elements of an array in a field count as one place.
  if (std::exchange(wasReported_[field.empty() ? addressOf(&type) : addressOf(field.data())], true)) return;
  const std::string_view kept = parseDescriptor(heap_.typeOf(target).descriptor).typeName();
  const auto length = [](std::string_view text) { return static_cast<int>(std::min<std::size_t>(text.size(), 150)); };
  // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): the lengths are given.
  report("audit: %.*s%s%.*s, at offset %zu, is not scanned but holds the only address of a %.*s, which is kept",
         length(name), name.data(), field.empty() ? "" : "::", length(field), field.data(), offset, length(kept),
         kept.data());
  // NOLINTEND(bugprone-suspicious-stringview-data-usage)
}

} // namespace gleaner::collector
