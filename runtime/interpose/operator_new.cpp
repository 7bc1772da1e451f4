// The global operators new and delete. Code compiled with the plugin does not call these operators new, so the caller
// is either the C++ library's own binary, whose blocks are collected, or other code, whose blocks are manual.
//
// All are weak, so that a program may have its own. The standard then has the other forms forward to those.
#include <cstdlib>
#include <new>

#include "api/allocate.hpp"
#include "api/new_failure.hpp"
#include "api/release.hpp"
#include "platform/modules.hpp"

using namespace gleaner;
using api::runtime;
using std::align_val_t;
using std::nothrow_t;
using std::size_t;

namespace {

[[gnu::noinline]] void* allocateInGeneral(bool isCollected, size_t size, size_t alignment, bool nothrow) {
  const auto attempt = [&] {
    return api::allocateById(isCollected ? heap::Types::untyped : heap::Types::manual, size, alignment);
  };
  void* object = attempt();
  return object ? object : api::retryWithNewHandler(nothrow, attempt);
}

[[gnu::always_inline]] inline void* allocateFor(const void* caller, size_t size, size_t alignment, bool nothrow) {
  const bool isCollected = runtime.options.collectsMalloc ||
                           Range{runtime.libraryCodeBegin, runtime.libraryCodeEnd}.contains(addressOf(caller));
  const auto otherwise = [&] { return allocateInGeneral(isCollected, size, alignment, nothrow); };
  if (alignment > heap::granule) return otherwise();
  return isCollected ? api::allocateBlockQuickly<heap::Types::untyped>(size, otherwise)
                     : api::allocateBlockQuickly<heap::Types::manual>(size, otherwise);
}

// For the forms that the standard defines in terms of another.
template <class Forward>
[[gnu::always_inline]] inline void* allocateOrForward(const void* caller, size_t size, align_val_t alignment,
                                                      bool nothrow, Forward forward) {
  if (!runtime.isNewReplaced) [[likely]]
    return allocateFor(caller, size, static_cast<size_t>(alignment), nothrow);
  try {
    return forward();
  } catch (...) {
    if (!nothrow) throw;
    return nullptr;
  }
}

template <class Forward> [[gnu::always_inline]] inline void releaseOrForward(void* object, Forward forward) {
  if (!runtime.isDeleteReplaced) [[likely]]
    api::release(object);
  else
    forward();
}

constexpr align_val_t plain{heap::granule};

} // namespace

// Defines an operator as an alias of a function whose address stays ours when the program replaces the operator.
#define GLEANER_OPERATOR(Result, name, own, parameters, ...)                                                           \
  extern "C" Result own parameters __VA_ARGS__;                                                                        \
  [[gnu::weak, gnu::alias(#own), gnu::visibility("default")]] Result operator name parameters __VA_ARGS__;             \
  Result own parameters __VA_ARGS__

#define GLEANER_CALLER __builtin_return_address(0)

// clang-format off
GLEANER_OPERATOR(void*, new, gleanerNew, (size_t size)) {
  return allocateFor(GLEANER_CALLER, size, heap::granule, false);
}
GLEANER_OPERATOR(void*, new, gleanerNewAligned, (size_t size, align_val_t alignment)) {
  return allocateFor(GLEANER_CALLER, size, static_cast<size_t>(alignment), false);
}
GLEANER_OPERATOR(void*, new[], gleanerNewArray, (size_t size)) {
  return allocateOrForward(GLEANER_CALLER, size, plain, false, [&] { return operator new(size); });
}
GLEANER_OPERATOR(void*, new[], gleanerNewArrayAligned, (size_t size, align_val_t alignment)) {
  return allocateOrForward(GLEANER_CALLER, size, alignment, false, [&] { return operator new(size, alignment); });
}
GLEANER_OPERATOR(void*, new, gleanerNewNothrow, (size_t size, const nothrow_t&), noexcept) {
  return allocateOrForward(GLEANER_CALLER, size, plain, true, [&] { return operator new(size); });
}
GLEANER_OPERATOR(void*, new, gleanerNewAlignedNothrow, (size_t size, align_val_t alignment, const nothrow_t&), noexcept) {
  return allocateOrForward(GLEANER_CALLER, size, alignment, true, [&] { return operator new(size, alignment); });
}
GLEANER_OPERATOR(void*, new[], gleanerNewArrayNothrow, (size_t size, const nothrow_t&), noexcept) {
  return allocateOrForward(GLEANER_CALLER, size, plain, true, [&] { return operator new[](size); });
}
GLEANER_OPERATOR(void*, new[], gleanerNewArrayAlignedNothrow, (size_t size, align_val_t alignment, const nothrow_t&), noexcept) {
  return allocateOrForward(GLEANER_CALLER, size, alignment, true, [&] { return operator new[](size, alignment); });
}

GLEANER_OPERATOR(void, delete, gleanerDelete, (void* object), noexcept) { api::release(object); }
GLEANER_OPERATOR(void, delete, gleanerDeleteAligned, (void* object, align_val_t), noexcept) { api::release(object); }
GLEANER_OPERATOR(void, delete[], gleanerDeleteArray, (void* object), noexcept) {
  releaseOrForward(object, [&] { operator delete(object); });
}
GLEANER_OPERATOR(void, delete[], gleanerDeleteArrayAligned, (void* object, align_val_t alignment), noexcept) {
  releaseOrForward(object, [&] { operator delete(object, alignment); });
}
// clang-format on

// The C++ library defines the remaining forms by forwarding, which is right for the rare nothrow ones. The sized ones
// are what most code calls.
#pragma GCC visibility push(default)
[[gnu::weak]] void operator delete(void* object, size_t) noexcept {
  releaseOrForward(object, [&] { operator delete(object); });
}
[[gnu::weak]] void operator delete[](void* object, size_t) noexcept {
  releaseOrForward(object, [&] { operator delete[](object); });
}
[[gnu::weak]] void operator delete(void* object, size_t, align_val_t alignment) noexcept {
  releaseOrForward(object, [&] { operator delete(object, alignment); });
}
[[gnu::weak]] void operator delete[](void* object, size_t, align_val_t alignment) noexcept {
  releaseOrForward(object, [&] { operator delete[](object, alignment); });
}
#pragma GCC visibility pop

namespace {

// The C++ library's operators come first if it is linked before the runtime. They use malloc and free, which are ours.
template <class Function> bool isReplaced(Function* own, std::type_identity_t<Function>* inEffect, Range library) {
  Address address = reinterpret_cast<Address>(inEffect);
  platform::keepVisible(address); // The compiler takes an alias to be equal to its target.
  return address != reinterpret_cast<Address>(own) && !library.contains(address);
}

// Before the program's constructors, but not before those of libraries that do not depend on the runtime.
[[gnu::constructor(101)]] void findReplacements() {
  const Range library = platform::standardLibraryCode();
  runtime.isNewReplaced = isReplaced(gleanerNew, operator new, library) ||
                          isReplaced(gleanerNewAligned, operator new, library) ||
                          isReplaced(gleanerNewArray, operator new[], library) ||
                          isReplaced(gleanerNewArrayAligned, operator new[], library) ||
                          isReplaced(gleanerNewNothrow, operator new, library) ||
                          isReplaced(gleanerNewAlignedNothrow, operator new, library) ||
                          isReplaced(gleanerNewArrayNothrow, operator new[], library) ||
                          isReplaced(gleanerNewArrayAlignedNothrow, operator new[], library);
  runtime.isDeleteReplaced = isReplaced(gleanerDelete, operator delete, library) ||
                             isReplaced(gleanerDeleteAligned, operator delete, library) ||
                             isReplaced(gleanerDeleteArray, operator delete[], library) ||
                             isReplaced(gleanerDeleteArrayAligned, operator delete[], library);
}

} // namespace

[[gnu::visibility("default")]] void gleaner::abi::attach() {
  static constinit std::atomic<bool> isAttached = false;
  if (isAttached.exchange(true)) return;
  api::start();
  runtime.heap.types.hasAllFlows = !runtime.options.collectsMalloc;
  findReplacements();
  if (runtime.isNewReplaced) return;
  const Range library = platform::standardLibraryCode();
  runtime.libraryCodeBegin = library.begin;
  runtime.libraryCodeEnd = library.end;
}
