// The entry points that code compiled with the plugin calls.
#include "api/sites.hpp"

#include <algorithm>
#include <limits>
#include <new>
#include <stdexcept>

#include "api/c_blocks.hpp"
#include "api/new_failure.hpp"
#include "platform/cpu.hpp"

namespace gleaner::api {
namespace {

template <class... Alignment>
void* callProgramsNew(const abi::Descriptor& descriptor, std::size_t size, Alignment... alignment) {
  const bool nothrow = descriptor.has(abi::Flag::nothrow);
  if (descriptor.has(abi::Flag::arrayOperator))
    return nothrow ? operator new[](size, alignment..., std::nothrow) : operator new[](size, alignment...);
  return nothrow ? operator new(size, alignment..., std::nothrow) : operator new(size, alignment...);
}

abi::Descriptor descriptorOf(const abi::Site& site) { return heap::parseDescriptor(site.descriptor()); }

// Returns null if memory runs out, or if the program's own operator new is to be used.
void* attempt(abi::Site& site, std::size_t size, std::size_t alignment) {
  heap::Type* type = knownTypeOf(site);
  if (!type) [[unlikely]] {
    abi::attach(); // Another module's constructor may get here first.
    // Expanding a descriptor takes time in proportion to its type, which may be far too large to allocate.
    if (size <= runtime.heap.space.size() && (!runtime.isNewReplaced || descriptorOf(site).has(abi::Flag::malloc)))
      type = registerSite(site);
  }
  return type ? allocate(*type, size, std::max(alignment, heap::granule)) : nullptr;
}

[[gnu::noinline]] void* afterFailure(abi::Site& site, std::size_t size, std::size_t alignment) {
  const abi::Descriptor descriptor = descriptorOf(site);
  if (descriptor.has(abi::Flag::malloc)) return orNoMemory(nullptr);
  if (!runtime.isNewReplaced)
    return retryWithNewHandler(descriptor.has(abi::Flag::nothrow), [&] { return attempt(site, size, alignment); });
  return alignment ? callProgramsNew(descriptor, size, std::align_val_t{alignment}) : callProgramsNew(descriptor, size);
}

// `alignment` is 0 for the plain operators.
[[gnu::noinline]] void* allocateInGeneral(abi::Site& site, std::size_t size, std::size_t alignment) {
  void* object = attempt(site, size, alignment);
  return object ? object : afterFailure(site, size, alignment);
}

[[gnu::always_inline]] inline void* allocateAt(abi::Site& site, const heap::Type* type, std::size_t size) {
  const auto otherwise = [&] { return allocateInGeneral(site, size, 0); };
  return type ? allocateQuickly(*type, size, otherwise) : otherwise();
}

// Also gives the site its lane, once the type has a pool of its own.
[[gnu::noinline]] void* refillLane(abi::Site& site) {
  const heap::Type* type = knownTypeOf(site);
  if (type && site.lane.load(std::memory_order_relaxed) == 0)
    if (const heap::PoolId pool =
            type->quickPool[heap::classOf(abi::laneCellSize(type->elementSize, type->endPointer))])
      site.lane = static_cast<std::ptrdiff_t>(addressOf(&roots::thisThread.lanes[pool]) - platform::threadPointer());
  return allocateInGeneral(site, type ? type->elementSize : descriptorOf(site).size(), 0);
}

// libstdc++'s rule for growth, which capacity() shows. Returns the bytes to allocate.
[[gnu::always_inline]] inline std::size_t growString(std::size_t characterSize, std::size_t& capacity,
                                                     std::size_t oldCapacity, std::size_t most) {
  if (capacity > oldCapacity) capacity = std::clamp(2 * oldCapacity, capacity, most);
  return (capacity + 1) * characterSize;
}

[[gnu::noinline]] void* createAnyString(abi::Site& site, std::size_t& capacity, std::size_t oldCapacity) {
  const std::size_t characterSize = descriptorOf(site).size();
  const std::size_t most = std::numeric_limits<std::ptrdiff_t>::max() / characterSize - 1;
  if (capacity > most) throw std::length_error("basic_string::_M_create");
  return allocateInGeneral(site, growString(characterSize, capacity, oldCapacity, most), 0);
}

} // namespace

heap::Type* registerSite(abi::Site& site) {
  abi::attach();
  heap::Type* type = withHeap([&](heap::Heap& heap) { return heap.types.intern(site.descriptor()); });
  site.type.store(type, std::memory_order_release);
  return type;
}

} // namespace gleaner::api

namespace gleaner::abi {

[[gnu::visibility("default")]] void* allocate(Site* site, std::size_t size) {
  return api::allocateAt(*site, api::knownTypeOf(*site), size);
}

[[gnu::visibility("default")]] void* allocateAligned(Site* site, std::size_t size, std::size_t alignment) {
  return api::allocateInGeneral(*site, size, alignment);
}

[[gnu::visibility("default")]] void* refill(Site* site) {
  api::beforeGeneralPath();
  return api::refillLane(*site);
}

[[gnu::visibility("default"), clang::preserve_most]] void* refillPreserving(Site* site) { return refill(site); }

[[gnu::visibility("default")]] void* createString(Site* site, std::size_t& capacity, std::size_t oldCapacity) {
  const heap::Type* type = api::knownTypeOf(*site);
  if (!type || capacity > gib) [[unlikely]]
    return api::createAnyString(*site, capacity, oldCapacity);
  return api::allocateAt(*site, type, api::growString(type->elementSize, capacity, oldCapacity, SIZE_MAX));
}

} // namespace gleaner::abi
