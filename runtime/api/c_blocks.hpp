// The C library's conventions for blocks, for both the manual and the collected malloc family.
#pragma once

#include <cerrno>

#include "api/allocate.hpp"

namespace gleaner::api {

inline void* orNoMemory(void* block) {
  if (!block) [[unlikely]]
    errno = ENOMEM;
  return block;
}

// Too large for any allocation if it overflows.
inline std::size_t product(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

inline std::size_t usableSize(const heap::Cell& cell) {
  return cell.size - (runtime.heap.typeOf(cell).endPointer ? 1 : 0);
}

// As memalign, posix_memalign and realloc.
void* allocateAlignedBlock(heap::TypeId type, std::size_t alignment, std::size_t size);
int allocateBlockInto(heap::TypeId type, void** result, std::size_t alignment, std::size_t size);
void* reallocateBlock(heap::TypeId type, void* block, std::size_t size);

} // namespace gleaner::api
