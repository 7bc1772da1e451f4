#include "lifetimes/registrations.hpp"

namespace gleaner::lifetimes {

void Registrations::markDependents(LateMarker& marker, bool full, FunctionRef<void(Range words)> markQuickly) {
  isFull_ = full;
  finalizers.offerContexts(marker, full);
  if (disablings > 0) {
    markAllButFreed(markQuickly);
  } else {
    collections.add(1);
    claimedAtLast = heap_.claimedBytes() - heap_.externalBytes();
  }
}

// Nothing tells a vacant cell from garbage, so those are kept too.
void Registrations::markAllButFreed(FunctionRef<void(Range words)> markQuickly) const {
  const heap::Space& space = heap_.space;
  std::array<Address, 1024> batch;
  std::size_t count = 0;
  const auto flush = [&] { markQuickly({addressOf(batch.data()), addressOf(batch.data() + std::exchange(count, 0))}); };
  space.forEachCell(
      [&](heap::BlockIndex head) {
        return space.block(head).type != heap::Types::manual && (isFull_ || space.chunkOf(head).unswept);
      },
      [&](const heap::Cell& cell) {
        if (space.isMarked(cell) || space.stateOf(cell) == heap::CellState::freed) return;
        batch[count++] = cell.begin;
        if (count == batch.size()) flush();
      });
  flush();
}

void Registrations::queueDead(LateMarker& marker) {
  shortLinks.clearDead(marker, isFull_);
  finalizers.queueDead(marker);
}

void Registrations::dropUnmarked(const LateMarker& marker) {
  longLinks.clearDead(marker, isFull_);
  shortLinks.dropUnmarked(marker);
  longLinks.dropUnmarked(marker);
}

} // namespace gleaner::lifetimes
