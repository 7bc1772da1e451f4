// The part of a Marker that scans what the program has freed, where a dangling or stale pointer still reaches it.
#include "collector/manual_scan.hpp"
#include "collector/marker.hpp"

namespace gleaner::collector {

using namespace heap;

namespace {

void clearWord(Address at) { std::fill_n(pointerTo<char>(at), wordSize, 0); }

bool pointsToUnmarked(const Space& space, Address at) {
  const Address address = withoutTag(readWord(at));
  if (!space.contains(address) || space.isMarked(address)) return false;
  const auto target = space.find(address);
  return target && !space.isMarked(*target);
}

} // namespace

// One dangling pointer must not keep a whole chain of freed objects.
void Marker::scanFreedPart(const Cell& cell, Range part) {
  const Space& space = heap_.space;
  bool needsPause = false;
  // One of malloc's may dangle for good, and is quicker to scan again once it has none of them.
  const bool clearsAll = isInPause && space.block(cell.head).type == Types::manual;
  const auto visitTarget = [&] [[gnu::noinline]] (Address at, Address address) {
    const auto target = space.find(address);
    if (!target || (!clearsAll && space.isMarked(*target)) || space.stateOf(*target) != CellState::freed)
      EdgeMarker::Gatherer(edges_, platform::NarrowVectors()).add(address);
    else if (isInPause)
      clearWord(at);
    else
      needsPause = true;
  };
  const Range all = space.range();
  const auto visit = [&] [[gnu::always_inline]] (Address at) {
    const Address address = withoutTag(readWord(at));
    if (address - all.begin < all.size() && (clearsAll || space.markOf(address) != space.markingEpoch().value))
      visitTarget(at, address);
  };
  platform::withVectors([&] [[gnu::always_inline]] (auto vectors) { forEachEdge(heap_, cell, part, vectors, visit); });
  if (needsPause) postponed.push(part);
}

// A destroyed container leaves the address of its buffer in registers and frames, for as long as its thread waits.
void Marker::scanAbandonedPart(const Cell& cell, Range part) {
  bool isSettled = true;
  heap_.forEachCandidate(cell, part, [&](Address at) { isSettled = isSettled && !pointsToUnmarked(heap_.space, at); });
  if (!isSettled) abandoned.push(part);
}

// A cell that was vacant when a stale word marked it may have a tenant by now, which was scanned as new.
void Marker::clearDeadIn(Range part) const {
  const auto cell = heap_.space.find(part.begin);
  if (!cell || heap_.space.stateOf(*cell) != CellState::freed) return;
  heap_.forEachCandidate(*cell, part, [&](Address at) {
    if (pointsToUnmarked(heap_.space, at)) clearWord(at);
  });
}

} // namespace gleaner::collector
