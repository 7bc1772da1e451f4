#include "roots/roots.hpp"

#include "base/report.hpp"
#include "platform/memory.hpp"
#include "platform/modules.hpp"

namespace gleaner::roots {
namespace {

Range mappingAround(Address address) {
  const auto mapping = platform::mappingAround(address);
  if (!mapping) fatal("cannot find the bounds of a thread's stack: /proc/thread-self/maps is unreadable");
  return *mapping;
}

void visitStacks(const Thread& thread, Range heap, FunctionRef<void(Range)> visit) {
  const Address stackPointer = thread.stoppedAt;
  if (thread.stack.contains(stackPointer) && !thread.hasNestedStack) {
    visit({stackPointer, thread.stack.end});
    return;
  }
  // It may be on a fibre or a signal stack, and nothing says how much of its own stack is in use. A stack in the heap
  // is an object like any other, which a word that points into it keeps.
  Range visited;
  for (const Address inStack : {thread.stack.end - 1, stackPointer}) {
    if (heap.contains(inStack))
      visit({addressOf(&inStack), addressOf(&inStack + 1)});
    else if (!visited.contains(inStack))
      visit(visited = mappingAround(inStack));
  }
}

} // namespace

void forEachRoot(const StoppedWorld& world, Range heap, FunctionRef<void(Range)> visit) {
  world.threads().forEach([&](const Thread& thread) {
    visitStacks(thread, heap, visit);
    const Range storage = platform::threadLocalStorage(thread.threadPointer);
    const heap::Lanes& lanes = thread.cache.lanes();
    visit({storage.begin, addressOf(lanes.data())});
    visit({addressOf(lanes.data() + lanes.size()), storage.end});
  });
  platform::forEachGlobalRange(visit);
}

} // namespace gleaner::roots
