#include "api/release.hpp"

#include "base/saved_errno.hpp"

namespace gleaner::api {
namespace {

[[gnu::cold, gnu::noinline]] void reportStray(const void* object, const char* function) {
  const SavedErrno saved;
  if (const auto cell = runtime.heap.space.cellAt(addressOf(object)))
    report("ignoring %s of %p, which points %zu bytes into a block", function, object, addressOf(object) - cell->begin);
  else
    report("ignoring %s of %p, which is not a block from new or malloc", function, object);
}

[[gnu::noinline]] void retireLarge(heap::BlockIndex head) {
  const SavedErrno saved;
  withHeap([&](heap::Heap& heap) { heap.retireLarge(head); });
}

} // namespace

std::optional<heap::Cell> anyCellBeginningAt(const void* object, const char* function) {
  if (const auto cell = runtime.heap.space.cellAt(addressOf(object)); cell && cell->begin == addressOf(object))
    return cell;
  reportStray(object, function);
  return {};
}

[[gnu::flatten]] void releaseRarely(void* object) noexcept {
  Address address = addressOf(object);
  const auto cell = anyCellBeginningAt(object, "free or delete");
  if (!cell) return;
  const heap::Space& space = runtime.heap.space;
  const bool retires = space.block(cell->head).isLarge() && space.stateOf(*cell) != heap::CellState::freed;
  runtime.heap.markFreed(*cell);
  if (retires) retireLarge(cell->head);
  platform::keepVisible(address);
}

} // namespace gleaner::api
