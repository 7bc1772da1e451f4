#include "api/release.hpp"

#include "base/saved_errno.hpp"

namespace gleaner::api {

std::optional<heap::Cell> anyCellBeginningAt(const void* object, const char* function) {
  const heap::Space& space = runtime.heap.space;
  const Address address = addressOf(object);
  const auto cell = space.cellAt(address);
  if (cell && cell->begin == address) return cell;
  const SavedErrno saved;
  if (cell)
    report("ignoring %s of %p, which points %zu bytes into a block", function, object, address - cell->begin);
  else
    report("ignoring %s of %p, which is not a block from new or malloc", function, object);
  return {};
}

void releaseRarely(void* object) noexcept {
  Address address = addressOf(object);
  const auto cell = anyCellBeginningAt(object, "free or delete");
  if (!cell) return;
  heap::Heap& heap = runtime.heap;
  const bool wasFreed = heap.space.stateOf(*cell) == heap::CellState::freed;
  heap.markFreed(*cell);
  if (!wasFreed && heap.space.block(cell->head).isLarge()) {
    const SavedErrno saved;
    withHeap([&](heap::Heap&) { heap.retireLarge(cell->head); });
  }
  platform::keepVisible(address);
}

} // namespace gleaner::api
