// The allocation family.
#include <bit>
#include <cerrno>
#include <cstring>
#include <new>

#include "boehm/layer.hpp"
#include "gleaner/abi/malloc_family.hpp"

using namespace gleaner;
namespace support = api::boehm;
using std::size_t;
using support::Kind;

namespace {

// Finalizers run before the new block exists, and once more if memory runs out: they may be holding it.
template <class Attempt> void* tryHard(size_t size, Attempt attempt) {
  boehm::start();
  boehm::attendToFinalizers();
  void* block = attempt();
  while (!block && !GC_get_finalize_on_demand() && GC_invoke_finalizers() > 0) block = attempt();
  if (block) [[likely]]
    return block;
  boehm::warn("GC Warning: out of memory for a block of %lu bytes\n", size);
  const GC_oom_func hook = GC_get_oom_fn();
  return hook ? hook(size) : nullptr;
}

[[gnu::noinline]] void* allocateAs(Kind kind, size_t size, size_t alignment = abi::granule) {
  return tryHard(size, [&] { return support::allocate(kind, size, alignment); });
}
template <Kind Which> void* allocateSlowly(size_t size) { return allocateAs(Which, size); }

char* copyText(const char* text, size_t length) {
  auto* copy = static_cast<char*>(GC_malloc_atomic(length + 1));
  if (copy)
    *static_cast<char*>(mempcpy(copy, text, length)) = 0;
  else
    errno = ENOMEM;
  return copy;
}

template <class Attempt> void* allocateAt(const abi::Site& site, size_t size, Attempt attempt) {
  void* block = tryHard(size, attempt);
  if (!block && abi::Descriptor::parse(site.descriptor()).value_or(abi::Descriptor()).has(abi::Flag::boehmNew))
    throw std::bad_alloc();
  return block;
}

} // namespace

void* GC_malloc(size_t size) { return support::bumpScanned(size, allocateSlowly<Kind::scanned>); }
void* GC_malloc_atomic(size_t size) { return support::bumpAtomic(size, allocateSlowly<Kind::atomic>); }
void* GC_malloc_uncollectable(size_t size) {
  return support::bumpUncollectable(size, allocateSlowly<Kind::uncollectable>);
}
void* GC_malloc_atomic_uncollectable(size_t size) { return allocateAs(Kind::atomicUncollectable, size); }

// Boehm's collector needs these to find room for large blocks. Here any interior pointer keeps them, as any other.
[[gnu::alias("GC_malloc")]] void* GC_malloc_ignore_off_page(size_t);
[[gnu::alias("GC_malloc")]] void* GC_malloc_stubborn(size_t);
[[gnu::alias("GC_malloc_atomic")]] void* GC_malloc_atomic_ignore_off_page(size_t);

void* GC_malloc_many(size_t size) {
  size = std::max(size, wordSize);
  void* first = GC_malloc(size);
  if (first) support::extendList(first, size);
  return first;
}

void* GC_memalign(size_t alignment, size_t size) {
  return allocateAs(Kind::scanned, size, std::bit_ceil(std::clamp(alignment, abi::granule, SIZE_MAX / 2 + 1)));
}

int GC_posix_memalign(void** result, size_t alignment, size_t size) {
  if (!std::has_single_bit(alignment) || alignment < wordSize) return EINVAL;
  *result = GC_memalign(alignment, size);
  return *result ? 0 : ENOMEM;
}

char* GC_strdup(const char* text) { return text ? copyText(text, std::strlen(text)) : nullptr; }
char* GC_strndup(const char* text, size_t most) { return copyText(text, strnlen(text, most)); }

void* GC_realloc(void* block, size_t size) {
  if (!block) return GC_malloc(size);
  if (size == 0) {
    GC_free(block);
    return nullptr;
  }
  const auto old = support::blockAt(block);
  if (!old || old->begin != block) fatal("GC_realloc of %p, which is not a block from GC_malloc", block);
  if (!old->isTyped && size <= old->size && size >= old->size / 2) {
    // What it regains later must be zero.
    if (old->kind == Kind::scanned || old->kind == Kind::uncollectable)
      std::memset(static_cast<char*>(block) + size, 0, old->size - size);
    return block;
  }
  void* moved = old->kind == Kind::atomic    ? GC_malloc_atomic(size)
                : old->kind == Kind::scanned ? GC_malloc(size)
                                             : allocateAs(old->kind, size);
  if (!moved) return nullptr;
  std::memcpy(moved, block, std::min(size, old->size));
  GC_free(block);
  return moved;
}

void GC_free(void* block) { gleaner_free(block); }

void* GC_base(void* address) { return support::blockAt(address).value_or(support::Block{}).begin; }
size_t GC_size(const void* block) { return support::blockAt(block).value_or(support::Block{}).size; }
int GC_is_heap_ptr(const void* address) { return support::blockAt(address).has_value(); }

void GC_abort_on_oom() { fatal("out of memory"); }

[[gnu::visibility("default")]] void* abi::allocateForBoehm(Site* site, size_t size) {
  return allocateAt(*site, size, [&] { return typedCalloc(site, 1, size); });
}

[[gnu::visibility("default")]] void* abi::refillForBoehm(Site* site, size_t size) {
  return allocateAt(*site, size, [&] {
    void* block = refill(site);
    return block ? std::memset(block, 0, GC_size(block)) : nullptr;
  });
}
