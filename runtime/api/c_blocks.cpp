#include "api/c_blocks.hpp"

#include <bit>

#include "api/release.hpp"

namespace gleaner::api {
namespace {

using heap::Types;

[[gnu::always_inline]] inline void* allocateAs(heap::TypeId type, std::size_t size,
                                               std::size_t alignment = heap::granule) {
  const auto otherwise = [&] { return allocateById(type, size, alignment); };
  if (alignment > heap::granule) return otherwise();
  if (type == Types::untyped) return allocateBlockQuickly<Types::untyped>(size, otherwise);
  return type == Types::manual ? allocateBlockQuickly<Types::manual>(size, otherwise) : otherwise();
}

// A manual block may have been made so on purpose, and a block of another type may hold what the new one would hide.
heap::TypeId typeAfterMove(heap::TypeId wanted, const heap::Cell& cell) {
  if (wanted == Types::manual || runtime.heap.space.stateOf(cell) == heap::CellState::manual) return Types::manual;
  const heap::TypeId old = runtime.heap.typeOf(cell).id;
  return old == wanted || old == Types::untraced ? old : Types::untyped;
}

} // namespace

void* allocateAlignedBlock(heap::TypeId type, std::size_t alignment, std::size_t size) {
  if (alignment > SIZE_MAX / 2 + 1) {
    errno = EINVAL;
    return nullptr;
  }
  return orNoMemory(allocateAs(type, size, std::bit_ceil(alignment)));
}

int allocateBlockInto(heap::TypeId type, void** result, std::size_t alignment, std::size_t size) {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* block = allocateAs(type, size, alignment);
  if (!block) return ENOMEM;
  *result = block;
  return 0;
}

void* reallocateBlock(heap::TypeId type, void* block, std::size_t size) {
  if (!block) return orNoMemory(allocateAs(type, size));
  const auto cell = cellBeginningAt(block, "realloc");
  if (!cell) return orNoMemory(nullptr);
  if (size == 0) {
    release(block);
    return nullptr;
  }

  const heap::Heap& heap = runtime.heap;
  type = typeAfterMove(type, *cell);
  const std::size_t oldSize = usableSize(*cell);
  const heap::CellState wantedState = type == Types::manual ? heap::CellState::manual : heap::CellState::collected;
  const bool mayStay = size <= oldSize && heap.typeOf(*cell).id == type && heap.space.stateOf(*cell) == wantedState;
  if (mayStay && size >= oldSize / 2) return block;
  // A block that grows by little at a time would otherwise be copied each time.
  const std::size_t roomy = oldSize + oldSize / 2;
  const bool growsSlowly =
      size > oldSize && size < roomy && (heap.limit == 0 || heap.usedBytes() + 4 * roomy < heap.limit);
  void* moved = allocateAs(type, growsSlowly ? roomy : size);
  if (!moved && growsSlowly) moved = allocateById(type, size);
  if (!moved) return mayStay ? block : orNoMemory(nullptr);
  std::memcpy(moved, block, std::min(size, oldSize));
  release(block);
  return moved;
}

} // namespace gleaner::api
