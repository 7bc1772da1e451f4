// The entry points that code compiled with the plugin calls.
#include <algorithm>
#include <limits>
#include <mutex>
#include <new>
#include <stdexcept>

#include "api/allocate.hpp"
#include "api/new_failure.hpp"
#include "platform/cpu.hpp"

namespace gleaner::api {
namespace {

// Returns null if memory runs out, or if the program has its own operator new.
[[gnu::noinline]] heap::Type* registerSite(abi::Site& site) {
  abi::attach(); // Another module's constructor may get here first.
  if (runtime.isNewReplaced || !knowThisThread()) return nullptr;
  const roots::NoStopping scope;
  const std::scoped_lock guard(runtime.heap.lock);
  heap::Type* type = runtime.heap.types.intern(site.descriptor());
  site.type.store(type, std::memory_order_release);
  return type;
}

heap::Type* typeOf(const abi::Site& site) {
  return static_cast<heap::Type*>(site.type.load(std::memory_order_acquire));
}

template <class... Alignment>
void* callProgramsNew(const abi::Descriptor& descriptor, std::size_t size, Alignment... alignment) {
  const bool nothrow = descriptor.has(abi::Flag::nothrow);
  if (descriptor.has(abi::Flag::arrayOperator))
    return nothrow ? operator new[](size, alignment..., std::nothrow) : operator new[](size, alignment...);
  return nothrow ? operator new(size, alignment..., std::nothrow) : operator new(size, alignment...);
}

abi::Descriptor descriptorOf(const abi::Site& site) {
  const auto descriptor = abi::Descriptor::parse(site.descriptor());
  if (!descriptor) fatal("an object file holds a malformed descriptor: rebuild it");
  return *descriptor;
}

// A site's first allocation, an aligned one, or one that failed. `alignment` is 0 for the plain operators.
[[gnu::noinline]] void* allocateInGeneral(abi::Site& site, std::size_t size, std::size_t alignment, bool hasFailed) {
  const auto attempt = [&]() -> void* {
    heap::Type* type = typeOf(site) ? typeOf(site) : registerSite(site);
    return type ? allocateRarely(*type, size, std::max(alignment, heap::granule)) : nullptr;
  };
  if (void* object = hasFailed || runtime.isNewReplaced ? nullptr : attempt()) return object;
  const abi::Descriptor descriptor = descriptorOf(site);
  if (!runtime.isNewReplaced) return retryWithNewHandler(descriptor.has(abi::Flag::nothrow), attempt);
  return alignment ? callProgramsNew(descriptor, size, std::align_val_t{alignment}) : callProgramsNew(descriptor, size);
}

[[gnu::always_inline]] inline void* allocateAt(abi::Site& site, std::size_t size) {
  heap::Type* type = typeOf(site);
  void* object = type ? allocate(*type, size) : nullptr;
  return object ? object : allocateInGeneral(site, size, 0, type != nullptr);
}

std::ptrdiff_t firstLaneOffset() {
  return static_cast<std::ptrdiff_t>(addressOf(roots::thisThread.lanes.data()) - platform::threadPointer());
}

[[gnu::noinline]] void* refillSlowly(abi::Site& site) {
  heap::Type* type = typeOf(site);
  if (!type) return allocateInGeneral(site, descriptorOf(site).size(), 0, false);
  const heap::SizeClass sizeClass = heap::classOf(abi::laneCellSize(type->elementSize, type->endPointer));
  const Address cell = takeCell(*type, sizeClass);
  if (!cell) return allocateInGeneral(site, type->elementSize, 0, true);
  if (const heap::PoolId pool = type->ownPool[sizeClass]; pool && site.lane == 0)
    site.lane = firstLaneOffset() + static_cast<std::ptrdiff_t>(pool * sizeof(abi::Lane));
  return type->pointers.isEmpty() ? pointerTo(cell) : zeroCell(cell, heap::cellSizeOf(sizeClass));
}

[[gnu::noinline, clang::preserve_most]] void* refillSlowlyPreserving(abi::Site& site) { return refillSlowly(site); }

[[gnu::always_inline]] inline void* refillFromNextRun(const abi::Site& site) {
  const std::ptrdiff_t offset = site.lane.load(std::memory_order_relaxed);
  if (offset == 0) [[unlikely]]
    return nullptr;
  abi::Lane& lane = *pointerTo<abi::Lane>(platform::threadPointer() + offset);
  return pointerTo(takeUnstopped([&] { return heap::startNextRun(lane); }));
}

} // namespace
} // namespace gleaner::api

namespace gleaner::abi {

[[gnu::visibility("default")]] void* allocate(Site* site, std::size_t size) { return api::allocateAt(*site, size); }

[[gnu::visibility("default")]] void* allocateAligned(Site* site, std::size_t size, std::size_t alignment) {
  return api::allocateInGeneral(*site, size, alignment, false);
}

[[gnu::visibility("default")]] void* refill(Site* site) {
  void* object = api::refillFromNextRun(*site);
  return object ? object : api::refillSlowly(*site);
}

[[gnu::visibility("default"), clang::preserve_most]] void* refillPreserving(Site* site) {
  void* object = api::refillFromNextRun(*site);
  return object ? object : api::refillSlowlyPreserving(*site);
}

// The growth rule is part of libstdc++'s behaviour, which capacity() shows.
[[gnu::visibility("default")]] void* createString(Site* site, std::size_t& capacity, std::size_t oldCapacity) {
  const heap::Type* type = api::typeOf(*site);
  const std::size_t characterSize = type ? type->elementSize : api::descriptorOf(*site).size();
  const std::size_t most = ((std::numeric_limits<std::ptrdiff_t>::max() >> std::countr_zero(characterSize)) - 1) / 2;
  if (capacity > most) throw std::length_error("basic_string::_M_create");
  if (capacity > oldCapacity) capacity = std::clamp(2 * oldCapacity, capacity, most);
  return api::allocateAt(*site, (capacity + 1) * characterSize);
}

} // namespace gleaner::abi
