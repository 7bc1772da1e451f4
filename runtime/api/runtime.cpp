#include "api/runtime.hpp"

#include <cstdlib>

#include "api/finalization.hpp"
#include "api/inspection.hpp"
#include "api/single_threaded.hpp"
#include "base/foreign_malloc.hpp"
#include "base/saved_errno.hpp"
#include "platform/cgroup.hpp"
#include "platform/modules.hpp"

namespace gleaner::api {

constinit Runtime runtime;

namespace {

// Far more than can be resident, so that large blocks find room between the others.
std::size_t reservationSize() {
  return std::min({std::max(64 * gib, 4 * platform::physicalMemory()), platform::addressSpaceLimit() / 2,
                   heap::Sieve::largestHeap});
}

// The rest of the group's memory is for the collector's tables, the stacks and the program's code.
std::size_t defaultHeapLimit() { return platform::cgroupMemoryLimit().value_or(0) / 5 * 4; }

// The first allocation comes from the loader or a constructor, before there is a second thread.
void setUpHeap() {
  if (runtime.heap.space.size() != 0) return;
  platform::vectorsInUse = platform::widestVectors();
  platform::keepSpareZeroes();
  if (!runtime.heap.initialise(reservationSize()))
    fatal("cannot reserve addresses for the heap: is ulimit -v too low?");
  abi::heapBounds = {runtime.heap.space.base(), runtime.heap.space.size() << abi::tagBits};
}

// Otherwise the C library's free would be handed our blocks.
void checkThatMallocIsOurs() {
  void* (*volatile allocateInEffect)(std::size_t) = std::malloc;
  void* probe = allocateInEffect(1);
  if (!probe) fatal("out of memory at start-up");
  if (!runtime.heap.space.contains(addressOf(probe))) fatal("%s", foreignMalloc);
  std::free(probe);
}

[[gnu::constructor(101)]] void startAtLoad() { start(); }

} // namespace

void start() {
  static constinit bool hasStarted = false;
  if (hasStarted) return;
  hasStarted = true;
  const SavedErrno saved;
  setUpHeap();
  checkThatMallocIsOurs();
  runtime.options = Options::read([](const char* name) { return secure_getenv(name); });
  runtime.heap.limit = runtime.options.heapLimit ? *runtime.options.heapLimit : defaultHeapLimit();
  platform::inspectModules();
  platform::findHiddenFunctions();
  platform::programBreak();
  platform::inspectThreadLibrary(createOwnThread);
  if (!knowThisThread()) fatal("out of memory at start-up");
  platform::handleForks({[] { runtime.collector.beforeFork(); }, [] { runtime.collector.afterForkInParent(); },
                         [] { runtime.collector.afterForkInChild(); }});
  prepareFinalization();
  prepareInspection();
  runtime.collector.start();
}

void fitAddressLimit() {
  start();
  if (!runtime.collector.mayCollect()) return; // A child of vfork has limits of its own, but its parent's heap.
  const SavedErrno saved;
  runtime.collector.whileIdle([] {
    const std::scoped_lock guard(runtime.heap.lock);
    // Tracking starts again after the next collection, and then covers the new addresses.
    if (runtime.heap.space.resize(reservationSize())) runtime.heap.writtenPages.stopTracking();
  });
}

void refuseCallback() {
  fatal("a root source or trace function allocated, freed or called the collector: it runs while all other threads "
        "are stopped, and may only read memory and report pointers");
}

bool adoptThisThread(std::optional<std::size_t> stackSize) {
  if (roots::thisThread.isInCallback) refuseCallback();
  const SavedErrno saved;
  setUpHeap();
  if (!runtime.threads.addThisThread(stackSize)) return false;
  if (platform::threadId() != platform::processId()) noteOtherThreads(); // It may have passed no wrapper.
  inspectThisThread();
  return true;
}

} // namespace gleaner::api
