#include "api/allocate.hpp"

#include <mutex>

#include "api/finalization.hpp"
#include "api/idle.hpp"
#include "api/inspection.hpp"
#include "base/saved_errno.hpp"
#include "platform/cpu.hpp"

namespace gleaner::api {
namespace {

using namespace heap;
using roots::thisThread;

Address failAtLimit() {
  writeRequestedSnapshot();
  return 0;
}

// Lets the collector have its turn, and then claims from the heap, with a full collection if the heap is full.
Address claim(std::size_t bytes, FunctionRef<Address()> take) {
  const SavedErrno saved;
  beforeClaim(runtime.heap.usedBytes() + bytes < runtime.heap.grace ? 0 : bytes);
  if (runtime.collector.takeExhaustion()) {
    runtime.collector.collect();
    if (runtime.collector.isCramped()) return failAtLimit();
  }
  // The first may only end a young collection. Other threads may use up what the second frees, or finalizers need it.
  for (int collections = 0;; ++collections) {
    if (const Address cell = takeUnstopped(take); cell) {
      runtime.collector.afterClaim();
      return cell;
    }
    if (collections == 3) return failAtLimit();
    runtime.collector.collect(collector::Collector::Cause::fullHeap);
    waitBrieflyForFinalizers();
  }
}

void countForStress() {
  static constinit std::atomic<std::size_t> allocations = 0;
  if (++allocations % runtime.options.stressPeriod != 0) return;
  const SavedErrno saved;
  runtime.collector.collectForStress();
  beforeClaim(0);
}

void* allocateLarge(const Type& type, std::size_t size, std::size_t alignment, bool zeroes) {
  Heap& heap = runtime.heap;
  if (size > heap.space.size() || (heap.limit != 0 && size > heap.limit)) return nullptr;
  if (runtime.options.stressPeriod != 0) countForStress();
  runtime.collector.beforeLargeClaim(roundUp(size, blockSize));
  Address object = claim(size, [&]() -> Address {
    const std::scoped_lock guard(heap.lock);
    const BlockIndex head = heap.claimLarge(type, size, alignment);
    if (!head) return 0;
    if (type.id == Types::manual) heap.space.stateOf(heap.space.cellOf(head, 0)) = CellState::manual;
    return heap.space.addressOfBlock(head);
  });
  if (object && zeroes) heap.zeroLarge(heap.space.blockAt(object));
  platform::keepVisible(object);
  return pointerTo(object);
}

// A type that has taken enough from a shared pool gets one of its own.
[[gnu::always_inline]] inline void warmUp(Type& type, SizeClass sizeClass) {
  Relaxed<std::uint32_t>& heat = type.heat[sizeClass];
  if (heat < runtime.heap.pools.bytesToEarnOne()) {
    heat.add(static_cast<std::uint32_t>(cellSizeOf(sizeClass)));
  } else if (runtime.heap.pools.hasSpareFor(type) && !runtime.options.audit) { // An audit needs this path.
    withHeap([&](Heap& heap) { heap.pools.giveOwnPool(type, sizeClass); });
  }
}

[[gnu::noinline]] Address claimAndRefill(PoolId pool) {
  Heap& heap = runtime.heap;
  ThreadCache& cache = thisThread.thread->cache;
  // Under stress the lanes stay empty, so that every allocation comes here to be counted.
  const bool isStressed = runtime.options.stressPeriod != 0;
  const auto takeClaimed = [&] { return cache.refill(heap.space, pool, isStressed ? 1 : ThreadCache::longestList); };
  if (isStressed) countForStress();
  if (const Address cell = takeUnstopped(takeClaimed)) return cell;
  const Address first = claim(blockSize, [&] {
    Address cell = takeClaimed();
    while (!cell && cache.claimSpans(heap, pool)) cell = takeClaimed();
    return cell;
  });
  if (thisThread.keepsNoLanes) giveUpLanes();
  return first;
}

[[gnu::always_inline]] inline Address takeFromPool(PoolId pool) {
  const Address cell = takeListed(thisThread.lanes[pool]);
  return cell ? cell : claimAndRefill(pool);
}

[[gnu::always_inline]] inline Address takeCollectedCell(Type& type, SizeClass sizeClass, std::size_t cellSize) {
  if (sizeClass < laneClassCount) {
    const PoolId own = type.ownPool[sizeClass].load(std::memory_order_acquire);
    if (!own)
      warmUp(type, sizeClass);
    else if (thisThread.thread->cache.isWarm(own, cellSize))
      return takeFromPool(own);
  }
  const Address cell = takeFromPool(sharedPool(sizeClass));
  if (cell) runtime.heap.space.typeNote(cell, cellSize) = type.id;
  return cell;
}

[[gnu::always_inline]] inline void* allocateCell(Type& type, std::size_t size, std::size_t alignment, bool zeroes) {
  size = std::max<std::size_t>(size + (type.endPointer ? 1 : 0), 1);
  const std::size_t alignedSize = (size + alignment - 1) & ~(alignment - 1);
  if (alignment > blockSize || alignedSize > largestCell) return allocateLarge(type, size, alignment, zeroes);

  // Spans begin on a block, so a cell is aligned as its size is.
  SizeClass sizeClass = classFor(type, alignedSize);
  while ((cellSizeOf(sizeClass) & (alignment - 1)) != 0) ++sizeClass;
  const std::size_t cellSize = cellSizeOf(sizeClass);
  if (type.id == Types::manual) {
    const Address cell = takeFromPool(manualPool(sizeClass));
    return cell ? prepareManualCell(cell, cellSize) : nullptr;
  }
  const Address cell = takeCollectedCell(type, sizeClass, cellSize);
  return cell && zeroes ? zeroCell(cell, cellSize) : pointerTo(cell);
}

void* allocateInGeneral(Type& wanted, std::size_t size, std::size_t alignment, bool zeroes) {
  if (!knowThisThread() || size > runtime.heap.space.size()) return nullptr;
  Type& type =
      runtime.options.reclaimsOnlyFreed && wanted.id != Types::weak ? runtime.heap.types[Types::manual] : wanted;
  // An audit would take what the last tenant left for the program's own.
  void* object = allocateCell(type, size, alignment, zeroes || type.needsZeroing() || runtime.options.audit);
  if (object && !type.traced.empty())
    withLifetimes([&](lifetimes::Lifetimes& lifetimes) { lifetimes.callbacks.addTraced(addressOf(object)); });
  return object;
}

} // namespace

void beforeClaim(std::size_t bytes) {
  runtime.collector.beforeClaim(bytes);
  if (hasFinalizersDue()) attendToFinalizers();
  watchForIdleness();
}

void* allocate(Type& type, std::size_t size, std::size_t alignment) {
  return allocateInGeneral(type, size, alignment, false);
}

void* allocateZeroed(Type& type, std::size_t size) {
  const auto otherwise = [&] { return allocateInGeneral(type, size, granule, true); };
  return type.pointers.isEmpty() ? otherwise() : allocateQuickly(type, size, otherwise);
}

void* allocateById(TypeId id, std::size_t size, std::size_t alignment) {
  if (!knowThisThread()) return nullptr;
  Type& type = runtime.heap.types[id];
  const auto otherwise = [&] { return allocate(type, size, std::max(alignment, granule)); };
  return alignment > granule ? otherwise() : allocateQuickly(type, size, otherwise);
}

} // namespace gleaner::api
