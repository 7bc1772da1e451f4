// The process's malloc family, as glibc's manual lists it under "Replacing malloc". Its blocks are manual,
// unless GLEANER_COLLECT_MALLOC is set. Code compiled with the plugin calls the twins in api/collected_malloc.cpp
// instead.
#include <malloc.h>

#include <cstdlib>

#include "api/c_blocks.hpp"
#include "api/release.hpp"
#include "platform/process_image.hpp"

using namespace gleaner;
using api::allocateAlignedBlock;
using heap::Types;

namespace {

// The loader keeps its only pointers to some blocks in memory that it mapped before the runtime could see that.
heap::TypeId typeFor(const void* caller) {
  if (!api::runtime.options.collectsMalloc) [[likely]]
    return Types::manual;
  static const Range loader = platform::loaderModule();
  return loader.contains(addressOf(caller)) ? Types::manual : Types::untyped;
}
#define GLEANER_TYPE_FOR_CALLER typeFor(__builtin_return_address(0))

[[gnu::noinline]] void* allocateSlowly(std::size_t size) noexcept {
  return api::orNoMemory(api::allocateById(Types::manual, size));
}

[[gnu::noinline]] void* allocateCollecting(std::size_t size, const void* caller) noexcept {
  if (typeFor(caller) == Types::manual) return allocateSlowly(size);
  return api::allocateBlockQuickly<Types::untyped>(
      size, [&] { return api::orNoMemory(api::allocateById(Types::untyped, size)); });
}

[[gnu::always_inline]] inline void* allocateBlock(std::size_t size) {
  if (api::runtime.options.collectsMalloc) [[unlikely]]
    return allocateCollecting(size, __builtin_return_address(0));
  return api::allocateBlockQuickly<Types::manual>(size, [&] { return allocateSlowly(size); });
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

void* realloc(void* block, std::size_t size) noexcept {
  return block ? api::reallocateBlock(GLEANER_TYPE_FOR_CALLER, block, size) : allocateBlock(size);
}
void* reallocarray(void* block, std::size_t count, std::size_t size) noexcept {
  return api::reallocateBlock(GLEANER_TYPE_FOR_CALLER, block, api::product(count, size));
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return allocateAlignedBlock(GLEANER_TYPE_FOR_CALLER, alignment, size);
}
[[gnu::alias("memalign")]] void* aligned_alloc(std::size_t, std::size_t) noexcept;
void* gleaner_alloc_manual(std::size_t alignment, std::size_t size) {
  return allocateAlignedBlock(Types::manual, alignment, size);
}
void* valloc(std::size_t size) noexcept {
  return allocateAlignedBlock(GLEANER_TYPE_FOR_CALLER, platform::pageSize, size);
}
// A cell with this alignment is a whole number of pages.
[[gnu::alias("valloc")]] void* pvalloc(std::size_t) noexcept;

int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  return api::allocateBlockInto(GLEANER_TYPE_FOR_CALLER, result, alignment, size);
}

std::size_t malloc_usable_size(void* block) noexcept {
  const auto cell = block ? api::cellBeginningAt(block, "malloc_usable_size") : std::nullopt;
  return cell ? api::usableSize(*cell) : 0;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
