// The malloc family for code compiled with the plugin, which renames its calls. The blocks are collected.
#undef _FORTIFY_SOURCE // It would define some of the C library's functions inline.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "api/c_blocks.hpp"
#include "api/sites.hpp"
#include "gleaner/abi/malloc_family.hpp"

using namespace gleaner;
using api::runtime;
using heap::Types;
using std::size_t;

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): what _FORTIFY_SOURCE calls.
extern "C" int __vasprintf_chk(char** text, int flag, const char* format, std::va_list arguments) noexcept;

namespace {

[[gnu::noinline]] void* allocateSlowly(size_t size) noexcept {
  return api::orNoMemory(api::allocateById(Types::untyped, size));
}

[[gnu::always_inline]] inline void* allocateBlock(size_t size) {
  return api::allocateBlockQuickly<Types::untyped>(size, [&] { return allocateSlowly(size); });
}

char* copyText(const char* text, size_t length) {
  auto* copy = static_cast<char*>(allocateBlock(length + 1));
  if (copy) std::memcpy(copy, text, length); // The block is zeroed.
  return copy;
}

// Takes over a block that the C library has just allocated for the program.
void adopt(const void* block) {
  const auto cell = runtime.heap.space.cellAt(addressOf(block));
  if (cell && !runtime.options.reclaimsOnlyFreed) runtime.heap.makeCollected(*cell);
}

} // namespace

#pragma GCC visibility push(default)

void* gleaner_malloc(size_t size) { return allocateBlock(size); }
void* gleaner_calloc(size_t count, size_t size) { return allocateBlock(api::product(count, size)); }
void* gleaner_realloc(void* block, size_t size) {
  return block ? api::reallocateBlock(Types::untyped, block, size) : allocateBlock(size);
}
void* gleaner_aligned_alloc(size_t alignment, size_t size) {
  return api::allocateAlignedBlock(Types::untyped, alignment, size);
}
void* gleaner_alloc_untraced(size_t alignment, size_t size) {
  const auto otherwise = [&] { return api::allocateAlignedBlock(Types::untraced, alignment, size); };
  if (alignment > heap::granule || !roots::thisThread.thread) return otherwise();
  return api::allocateQuickly(runtime.heap.types[Types::untraced], size, otherwise);
}

namespace gleaner::abi {

void* typedCalloc(Site* site, size_t count, size_t size) {
  const size_t bytes = api::product(count, size);
  heap::Type* type = bytes <= runtime.heap.space.size() ? api::typeFor(*site) : nullptr;
  return api::orNoMemory(type ? api::allocateZeroed(*type, bytes) : nullptr);
}

void* typedRealloc(Site* site, void* block, size_t size) {
  const heap::Type* type = size <= runtime.heap.space.size() ? api::typeFor(*site) : nullptr;
  return api::reallocateBlock(type ? type->id : Types::untyped, block, size);
}

void* collectedReallocarray(void* block, size_t count, size_t size) {
  return gleaner_realloc(block, api::product(count, size));
}
int collectedPosixMemalign(void** result, size_t alignment, size_t size) {
  return api::allocateBlockInto(Types::untyped, result, alignment, size);
}

char* collectedStrdup(const char* text) { return copyText(text, std::strlen(text)); }
char* collectedStrndup(const char* text, size_t most) { return copyText(text, strnlen(text, most)); }

int collectedCheckedVasprintf(char** text, int flag, const char* format, std::va_list arguments) {
  const int length = __vasprintf_chk(text, flag, format, arguments);
  if (length >= 0) adopt(*text);
  return length;
}
int collectedVasprintf(char** text, const char* format, std::va_list arguments) {
  return collectedCheckedVasprintf(text, 0, format, arguments);
}
int collectedCheckedAsprintf(char** text, int flag, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int length = collectedCheckedVasprintf(text, flag, format, arguments);
  va_end(arguments);
  return length;
}
int collectedAsprintf(char** text, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int length = collectedVasprintf(text, format, arguments);
  va_end(arguments);
  return length;
}

ssize_t collectedGetdelim(char** line, size_t* room, int delimiter, std::FILE* stream) {
  const auto before = line ? runtime.heap.space.cellAt(addressOf(*line)) : std::nullopt;
  const bool staysManual = before && runtime.heap.space.stateOf(*before) == heap::CellState::manual;
  const ssize_t length = getdelim(line, room, delimiter, stream);
  if (line && !staysManual && (!before || addressOf(*line) != before->begin)) adopt(*line);
  return length;
}
ssize_t collectedGetline(char** line, size_t* room, std::FILE* stream) {
  return collectedGetdelim(line, room, '\n', stream);
}

} // namespace gleaner::abi

#pragma GCC visibility pop
