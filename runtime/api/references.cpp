// The weak references, pins and root sources of gleaner/gc.h, and the references that a deque has dropped.
#include <new>

#include "api/allocate.hpp"
#include "api/release.hpp"
#include "platform/modules.hpp"

using namespace gleaner;
using api::runtime;

#pragma GCC visibility push(default)

gleaner_weak* gleaner_weak_new(const void* target, const void* value) {
  api::start();
  heap::Type& type = runtime.heap.types[heap::Types::weak];
  void* cell =
      api::allocateQuickly(type, sizeof(gleaner_weak), [&] { return api::allocate(type, sizeof(gleaner_weak)); });
  if (!cell) return nullptr;
  // The target must not be only in the cell before the collector knows of it.
  return api::withLifetimes([&](lifetimes::Lifetimes& lifetimes) {
    static constexpr unsigned char neverFreed = 0;
    static_assert(static_cast<int>(heap::CellState::freed) == GLEANER_WEAK_FREED);
    const auto home = runtime.heap.space.cellAt(heap::withoutTag(addressOf(target)));
    const void* state = home ? static_cast<const void*>(&runtime.heap.space.stateOf(*home)) : &neverFreed;
    auto* weak = new (cell)
        gleaner_weak{const_cast<void*>(target), static_cast<const unsigned char*>(state), const_cast<void*>(value)};
    lifetimes.weak.add(*weak);
    return weak;
  });
}

std::size_t gleaner_address_key(const void* address) { return ~addressOf(address); }

gleaner_pinned* gleaner_pin(const void* object) {
  void* cell = api::allocateBlockQuickly<heap::Types::manual>(
      sizeof object, [] { return api::allocateById(heap::Types::manual, sizeof object); });
  if (cell) *static_cast<const void**>(cell) = object;
  return static_cast<gleaner_pinned*>(cell);
}

// A freed block is still scanned while anything points to it.
void gleaner_unpin(gleaner_pinned* pinned) {
  if (pinned) *reinterpret_cast<const void* volatile*>(pinned) = nullptr;
  gleaner_free(pinned);
}

void gleaner_trace(gleaner_tracer* tracer, const void* object) {
  tracer->progress.add(2);
  tracer->reported.push(addressOf(object));
}

gleaner_root_source* gleaner_add_root_source(gleaner_trace_function report, void* context) {
  void* cell = api::allocateById(heap::Types::manual, sizeof(gleaner_root_source));
  if (!cell) return nullptr;
  auto* source = new (cell) gleaner_root_source{report, context, nullptr, nullptr};
  api::withLifetimes([&](lifetimes::Lifetimes& lifetimes) { lifetimes.callbacks.add(*source); });
  return source;
}

void gleaner_remove_root_source(gleaner_root_source* source) {
  if (!source) return;
  api::withLifetimes([&](lifetimes::Lifetimes& lifetimes) { lifetimes.callbacks.remove(*source); });
  *source = {};
  gleaner_free(source);
}

void abi::wipeDeque(const DequePosition* first, const DequePosition* last) {
  for (char** block = first->block; block <= last->block; ++block)
    std::fill(block == first->block ? first->element : *block,
              block == last->block ? last->element : *block + (first->blockEnd - first->blockBegin), 0);
}

#pragma GCC visibility pop
