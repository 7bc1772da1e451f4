// The process's malloc family, as glibc's manual lists it under "Replacing malloc". Its blocks are manual. Code
// compiled with the plugin calls the twins in api/collected_malloc.cpp instead.
#include <malloc.h>

#include <cstdlib>

#include "api/c_blocks.hpp"
#include "api/release.hpp"

using namespace gleaner;
using api::allocateAlignedBlock;
using heap::Types;

namespace {

[[gnu::noinline]] void* allocateSlowly(std::size_t size) noexcept { return api::orNoMemory(api::allocateManual(size)); }

[[gnu::always_inline]] inline void* allocateBlock(std::size_t size) {
  return api::allocateManualQuickly(size, [&] { return allocateSlowly(size); });
}

// The threads that glibc starts for timers and notifications call free before they run any of the program's code.
[[gnu::noinline]] void adoptAndRelease(void* block) noexcept {
  if (block) static_cast<void>(api::adoptThisThread());
  api::release(block);
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
#pragma GCC visibility push(default)
extern "C" {

void* malloc(std::size_t size) noexcept { return allocateBlock(size); }
void* calloc(std::size_t count, std::size_t size) noexcept { return allocateBlock(api::product(count, size)); }

void free(void* block) noexcept {
  if (roots::thisThread.thread) [[likely]]
    api::release(block);
  else
    adoptAndRelease(block);
}
[[gnu::alias("free")]] void gleaner_free(void*);

void* realloc(void* block, std::size_t size) noexcept { return api::reallocateBlock(Types::manual, block, size); }
void* reallocarray(void* block, std::size_t count, std::size_t size) noexcept {
  return api::reallocateBlock(Types::manual, block, api::product(count, size));
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return allocateAlignedBlock(Types::manual, alignment, size);
}
[[gnu::alias("memalign")]] void* aligned_alloc(std::size_t, std::size_t) noexcept;
[[gnu::alias("memalign")]] void* gleaner_alloc_manual(std::size_t, std::size_t);
void* valloc(std::size_t size) noexcept { return allocateAlignedBlock(Types::manual, platform::pageSize, size); }
// A cell with this alignment is a whole number of pages.
[[gnu::alias("valloc")]] void* pvalloc(std::size_t) noexcept;

int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  return api::allocateBlockInto(Types::manual, result, alignment, size);
}

std::size_t malloc_usable_size(void* block) noexcept {
  const auto cell = block ? api::cellBeginningAt(block, "malloc_usable_size") : std::nullopt;
  return cell ? api::usableSize(*cell) : 0;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
