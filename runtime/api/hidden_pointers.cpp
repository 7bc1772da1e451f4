// The entry points for pointers that a program keeps as numbers, and for making a block manual.
#include <cstring>

#include "api/runtime.hpp"
#include "base/saved_errno.hpp"

using namespace gleaner;
using api::runtime;

namespace {

// These calls also come in a signal handler or a trace function.
bool mayTakeLock() {
  return !roots::thisThread.isBusy && !roots::thisThread.isCollecting && !platform::Mutex::holdsAll;
}

// Unless `other` points into it too.
[[gnu::always_inline]] inline void makeCellManual(Address address, Address other = 0) {
  const heap::Space& space = runtime.heap.space;
  if (const auto cell = space.cellAt(address);
      cell && space.stateOf(*cell) == heap::CellState::collected && !cell->range().contains(other)) {
    const SavedErrno saved;
    api::withHeap([&](heap::Heap& heap) { heap.makeManual(*cell); });
  }
  platform::keepVisible(address);
}

// Any conversion may come here once.
[[gnu::noinline, clang::preserve_most]] void exposeSlowly(abi::Exposure* exposure, const void* object,
                                                          const void* other) {
  if (!mayTakeLock()) return;
  if (exposure->hidingIn.load(std::memory_order_relaxed) == 0) {
    const SavedErrno saved;
    api::withHeap([&](heap::Heap& heap) {
      heap.types.flows.solve();
      (heap.types.flows.isHidden(exposure->key) ? exposure->hidingIn : exposure->quietIn) = abi::flowVersion.load();
    });
  }
  if (exposure->hidingIn != 0) makeCellManual(heap::withoutTag(addressOf(object)), heap::withoutTag(addressOf(other)));
}

[[gnu::always_inline]] inline void keepIfPointer(Address word) {
  if (runtime.heap.space.contains(heap::withoutTag(word)) && !(word & heap::Sieve::topTagBit) && mayTakeLock())
    abi::makeManual(pointerTo(word));
}

// Up to a word, less one. A program may copy from the same place again and again, so this seldom asks the kernel.
std::size_t readableBefore(Address at) {
  constexpr std::size_t wanted = wordSize - 1;
  const std::size_t onPage = at % platform::pageSize;
  const Range pageBelow{at - onPage - platform::pageSize, at - onPage};
  if (onPage >= wanted || pageBelow.contains(addressOf(__builtin_frame_address(0)))) return wanted;
  if (const auto cell = runtime.heap.space.cellAt(at); cell && cell->begin == at - onPage) return onPage;
  const SavedErrno saved;
  return platform::isReadable(at - wanted) ? wanted : onPage;
}

} // namespace

#pragma GCC visibility push(default)

constinit std::atomic<std::uint32_t> abi::flowVersion = 1;
constinit abi::HeapBounds abi::heapBounds{};

void abi::addFlows(const Flow* flows, std::size_t count) {
  attach();
  api::withHeap([&](heap::Heap& heap) {
    heap.types.flows.add({flows, count});
    ++flowVersion;
  });
}

void abi::makeManual(const void* object) { makeCellManual(heap::withoutTag(addressOf(object))); }

void abi::resumeCopy(const void* source, std::size_t size) {
  const Address cut = addressOf(source);
  const std::size_t most = size == 0 ? 0 : readableBefore(cut);
  for (std::size_t before = wordSize - std::min(size, wordSize - 1); before <= most; ++before)
    keepIfPointer(heap::readWord(cut - before));
}

constinit thread_local abi::ByteStream abi::byteStreams[byteStreamCount]{};

[[clang::preserve_most]] void abi::keepCut(std::uint64_t word) { keepIfPointer(word); }

void abi::noteDeque(const void* const* deque, std::size_t blockBytes) {
  api::withLifetimes([&](lifetimes::Lifetimes& lifetimes) {
    for (const void* map : std::span(deque, 2)) lifetimes.blockMaps.add(addressOf(map), blockBytes);
  });
}

// A program that moves a pointer within its block may come here at each step, so that case needs no stack frame.
[[clang::preserve_most]] void abi::expose(Exposure* exposure, const void* object, const void* other) {
  const heap::Space& space = runtime.heap.space;
  if (exposure->hidingIn.load(std::memory_order_relaxed) == 0 ||
      (space.contains(heap::withoutTag(addressOf(object))) &&
       !space.areSurelyTogether(addressOf(object), addressOf(other))))
    exposeSlowly(exposure, object, other);
}

#pragma GCC visibility pop
