#include "api/boehm_support.hpp"

#include "api/c_blocks.hpp"

namespace gleaner::api::boehm {
namespace {

using heap::CellState;
using heap::Type;
using lifetimes::Lifetimes;

// By Kind, without and with padding. Boehm's pointers are aligned. Uncollectable blocks are made manual one by one, so
// that they can be told from malloc's, and as roots they need no padding.
constexpr std::array<std::array<std::string_view, kindCount>, 2> descriptors{
    {{"m 8 0 [u0] GC_malloc", "m 1 0 [] GC_malloc_atomic", "m 8 0 [u0] GC_malloc_uncollectable",
      "m 1 0 [] GC_malloc_atomic_uncollectable"},
     {"em 8 0 [u0] GC_malloc", "em 1 0 [] GC_malloc_atomic", "m 8 0 [u0] GC_malloc_uncollectable",
      "m 1 0 [] GC_malloc_atomic_uncollectable"}}};

// Null until prepare.
constinit std::array<Relaxed<Type*>, kindCount> types;

Type* typeOf(Kind kind) { return types[static_cast<std::size_t>(kind)]; }

lifetimes::Registrations& registered() { return runtime.collector.lifetimes().registered; }

lifetimes::DisappearingLinks& linksOf(Reach reach) {
  return reach == Reach::untilUnreachable ? registered().shortLinks : registered().longLinks;
}

[[gnu::always_inline]] inline void* bump(Kind kind, std::size_t size, Fallback otherwise) {
  const Type* type = typeOf(kind);
  return type ? allocateQuickly(*type, size, [&] { return otherwise(size); }) : otherwise(size);
}

// A new cell is marked or on a written page, so where its span has manual cells already, the state is all it needs.
void* makeUncollectable(void* block) {
  const heap::Space& space = runtime.heap.space;
  Address address = addressOf(block);
  if (const auto cell = space.cellAt(address); cell && space.extra(cell->head).hasManual)
    space.stateOf(*cell) = CellState::manual;
  else
    abi::makeManual(block);
  platform::keepVisible(address);
  return block;
}

} // namespace

void prepare(bool padded) {
  start();
  withHeap([&](heap::Heap& heap) {
    for (std::size_t kind = 0; kind < kindCount; ++kind) {
      Type* type = heap.types.intern(descriptors[padded ? 1 : 0][kind]);
      if (!type) fatal("out of memory at start-up");
      types[kind] = type;
    }
    heap.atomicType = typeOf(Kind::atomic)->id;
  });
}

void* allocate(Kind kind, std::size_t size, std::size_t alignment) {
  void* block = api::allocate(*typeOf(kind), size, alignment);
  return kind < Kind::uncollectable ? block : makeUncollectable(block);
}

void* bumpScanned(std::size_t size, Fallback otherwise) { return bump(Kind::scanned, size, otherwise); }
void* bumpAtomic(std::size_t size, Fallback otherwise) { return bump(Kind::atomic, size, otherwise); }

void* bumpUncollectable(std::size_t size, Fallback otherwise) {
  void* block = bump(Kind::uncollectable, size, [](std::size_t) -> void* { return nullptr; });
  return block ? makeUncollectable(block) : otherwise(size);
}

void extendList(void* first, std::size_t size) {
  // Enough to repay the call. The caller keeps the whole list alive, so more would only promote more garbage.
  constexpr std::size_t listBytes = 2 * kib;
  const Type& type = *typeOf(Kind::scanned);
  void* last = first;
  for (std::size_t bytes = size; last && bytes < listBytes; bytes += size)
    last = *static_cast<void**>(last) = allocateQuickly(type, size, []() -> void* { return nullptr; });
}

std::optional<Block> blockAt(const void* address) {
  const auto cell = runtime.heap.space.cellAt(addressOf(address));
  if (!cell) return {};
  const Type& type = runtime.heap.typeOf(*cell);
  if (type.id == heap::Types::manual && !runtime.options.reclaimsOnlyFreed) return {};
  Block block{pointerTo(cell->begin), usableSize(*cell), Kind::scanned, true};
  for (std::size_t kind = 0; kind < kindCount; ++kind)
    if (&type == types[kind]) block = {block.begin, block.size, static_cast<Kind>(kind), false};
  return block;
}

Finalizer exchangeFinalizer(const Finalizer& finalizer) {
  return withLifetimes([&](Lifetimes&) { return registered().finalizers.exchange(finalizer); });
}

bool hasFinalizersDue() { return registered().finalizers.hasDue(); }

bool runNextFinalizer() {
  std::optional<Finalizer> next = withLifetimes([](Lifetimes&) { return registered().finalizers.take(); });
  if (!next) {
    platform::wipeDeadStack();
    return false;
  }
  next->callback(pointerTo(next->object), pointerTo(next->context));
  platform::keepVisible(next->object);
  return true;
}

std::size_t takeCycleCount() { return registered().finalizers.takeCycleCount(); }

bool setLink(Reach reach, void** word, const void* object) {
  return withLifetimes([&](Lifetimes&) {
    const bool wasLink = linksOf(reach).objectOf(addressOf(word)) != 0;
    linksOf(reach).set(addressOf(word), addressOf(object));
    return wasLink;
  });
}

Move moveLink(Reach reach, void** from, void** to) {
  return withLifetimes([&](Lifetimes&) {
    lifetimes::DisappearingLinks& links = linksOf(reach);
    const Address object = links.objectOf(addressOf(from));
    if (!object) return Move::sourceIsNoLink;
    if (from != to && links.objectOf(addressOf(to))) return Move::targetIsLink;
    links.set(addressOf(from), 0);
    links.set(addressOf(to), object);
    return Move::done;
  });
}

// Most such ranges are roots already, and are then scanned only where they were touched.
void addRoots(Range range) {
  const auto isKnown = [&](roots::Mappings& mappings) {
    bool isCovered = true;
    for (Address at = range.begin; isCovered && at < range.end; at = roundUp(at + 1, platform::pageSize))
      isCovered = mappings.isRoot(at);
    return isCovered;
  };
  if (!withLockOf(runtime.collector.mappings(), isKnown))
    withLifetimes([&](Lifetimes&) { registered().roots.add(range); });
}

void removeRoots(Range range) {
  withLifetimes([&](Lifetimes&) { registered().roots.remove(range); });
}

// A collection that must keep everything is wasted, so a short spell goes without.
int disable(int change) {
  if (change == 0) return registered().disablings;
  return withLifetimes([&](Lifetimes&) {
    heap::Heap& heap = runtime.heap;
    const int before = registered().disablings, now = std::max(before + change, 0);
    registered().disablings = now;
    if (before == 0 || now == 0)
      heap.grace = std::max<std::size_t>(heap.freeBlocks.leastBytes, now > 0 ? 2 * heap.usedBytes() + 32 * mib : 0);
    return now;
  });
}

void configure(Settings settings) {
  start();
  if (settings.markers != 0) runtime.collector.setMarkers(runtime.options.markers = settings.markers);
  if (settings.log) runtime.options.log = true;
}

// The rest of that size is for the collector's tables, and for the allocation that then brings a collection on.
void setLeastHeap(std::size_t bytes) {
  heap::Heap& heap = runtime.heap;
  heap.freeBlocks.leastBytes = bytes / 4 * 3;
  heap.grace = std::max<std::size_t>(heap.grace, heap.freeBlocks.leastBytes);
}

Counts counts() {
  const heap::Heap& heap = runtime.heap;
  return {registered().collections, heap.claimedBytes() - heap.externalBytes() - registered().claimedAtLast,
          runtime.options.markers != 0 ? runtime.options.markers : platform::processorCount(),
          heap.limit != 0 ? heap.limit.get() : heap.space.size()};
}

} // namespace gleaner::api::boehm
