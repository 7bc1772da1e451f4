// What a program can say about lifetimes beyond pointers: weak references, finalizers, root sources and trace
// functions.
#pragma once

#include "lifetimes/block_maps.hpp"
#include "lifetimes/finalizers.hpp"
#include "lifetimes/kernel_pointers.hpp"
#include "lifetimes/registrations.hpp"
#include "lifetimes/weak_references.hpp"

namespace gleaner::lifetimes {

class Lifetimes {
public:
  explicit constexpr Lifetimes(heap::Heap& heap)
      : callbacks(heap), weak(heap.space), finalizers(heap.space), kernel(heap.space), registered(heap),
        blockMaps(heap), marker(heap, callbacks) {}

  // Guards the next six. A thread must not be stopped while it holds this: the collector takes it in each pause.
  alignas(platform::lineSize) platform::Mutex lock;
  Callbacks callbacks;
  WeakReferences weak;
  Finalizers finalizers;
  KernelPointers kernel;
  Registrations registered;
  BlockMaps blockMaps;

  LateMarker marker;

  // The rest is for a pause.

  void forEachRoot(FunctionRef<void(Range)> visit) {
    visit(finalizers.queueAsRoot());
    kernel.forEachRoot(visit);
    registered.forEachRoot(visit);
    visit(callbacks.lastReport());
    visit(callbacks.reportRoots());
  }

  // Once nothing is left to mark from the roots: marks what depends on the objects that are alive.
  void markDependents(bool full, FunctionRef<void(Range words)> markQuickly) {
    marker.tracedBytes = 0;
    registered.markDependents(marker, full, markQuickly);
    weak.offerValues(marker, full);
    finalizers.offerContexts(marker, full);
    blockMaps.offerJoints(marker);
    for (const Address cell : callbacks.tracedCells()) marker.traceIfAlive(cell);
    marker.catchUp(markQuickly);
  }

  // After that, whatever is unmarked is dead. Returns the bytes that the late marker marked.
  std::size_t settleDead() {
    weak.clearDead(marker); // First, so that nothing can reach an object that is being finalized.
    registered.queueDead(marker);
    finalizers.queueDead(marker);
    registered.dropUnmarked(marker);
    weak.dropUnmarked();
    finalizers.dropUnmarked();
    callbacks.dropUnmarked();
    blockMaps.dropUnmarked();
    return marker.finish();
  }
};

} // namespace gleaner::lifetimes
