// The process's malloc family, as glibc's manual lists it under "Replacing malloc". Its blocks are manual.
#include <malloc.h>

#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "api/allocate.hpp"
#include "api/release.hpp"

using namespace gleaner;

namespace {

void* orNoMemory(void* block) {
  if (!block) [[unlikely]]
    errno = ENOMEM;
  return block;
}

[[gnu::noinline]] void* allocateSlowly(std::size_t size) noexcept { return orNoMemory(api::allocateManual(size)); }

[[gnu::always_inline]] inline void* allocateBlock(std::size_t size) {
  return api::allocateManualQuickly(size, [&] { return allocateSlowly(size); });
}

// The threads that glibc starts for timers and notifications call free before they run any of the program's code.
[[gnu::noinline]] void adoptAndRelease(void* block) noexcept {
  if (block) static_cast<void>(api::adoptThisThread());
  api::release(block);
}

// Too large for any allocation if it overflows.
std::size_t product(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

std::size_t usableSize(const heap::Cell& cell) {
  return cell.size - (api::runtime.heap.typeOf(cell).endPointer ? 1 : 0);
}

void* allocateAligned(std::size_t alignment, std::size_t size) {
  if (alignment > SIZE_MAX / 2 + 1) {
    errno = EINVAL;
    return nullptr;
  }
  return orNoMemory(api::allocateManual(size, std::bit_ceil(alignment)));
}

void* reallocate(void* block, std::size_t size) {
  if (!block) return allocateBlock(size);
  const auto cell = api::cellBeginningAt(block, "realloc");
  if (!cell) return orNoMemory(nullptr);
  if (size == 0) {
    api::release(block);
    return nullptr;
  }

  const std::size_t oldSize = usableSize(*cell);
  const bool isManual = api::runtime.heap.space.stateOf(*cell) == heap::CellState::manual;
  if (isManual && size <= oldSize && size >= oldSize / 2) return block;
  // A block that grows by little at a time would otherwise be copied each time.
  const std::size_t roomy = oldSize + oldSize / 2;
  const bool growsSlowly = size > oldSize && size < roomy && api::runtime.heap.limit == 0;
  void* moved = growsSlowly ? api::allocateManual(roomy) : nullptr;
  if (!moved) moved = api::allocateManual(size);
  if (!moved) return isManual && size <= oldSize ? block : orNoMemory(nullptr);
  std::memcpy(moved, block, std::min(size, oldSize));
  api::release(block);
  return moved;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
#pragma GCC visibility push(default)
extern "C" {

void* malloc(std::size_t size) noexcept { return allocateBlock(size); }
void* calloc(std::size_t count, std::size_t size) noexcept { return allocateBlock(product(count, size)); }

void free(void* block) noexcept {
  if (roots::thisThread.thread) [[likely]]
    api::release(block);
  else
    adoptAndRelease(block);
}

void* realloc(void* block, std::size_t size) noexcept { return reallocate(block, size); }
void* reallocarray(void* block, std::size_t count, std::size_t size) noexcept {
  return reallocate(block, product(count, size));
}

void* memalign(std::size_t alignment, std::size_t size) noexcept { return allocateAligned(alignment, size); }
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept { return allocateAligned(alignment, size); }
void* valloc(std::size_t size) noexcept { return allocateAligned(platform::pageSize, size); }
// A cell with this alignment is a whole number of pages.
void* pvalloc(std::size_t size) noexcept { return allocateAligned(platform::pageSize, size); }

int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* block = api::allocateManual(size, alignment);
  if (!block) return ENOMEM;
  *result = block;
  return 0;
}

std::size_t malloc_usable_size(void* block) noexcept {
  const auto cell = block ? api::cellBeginningAt(block, "malloc_usable_size") : std::nullopt;
  return cell ? usableSize(*cell) : 0;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
