#include "roots/roots.hpp"

#include "base/report.hpp"
#include "platform/modules.hpp"

namespace gleaner::roots {
namespace {

Range mappingAround(Address address) {
  const auto mapping = platform::mappingAround(address);
  if (!mapping) fatal("cannot find the bounds of a thread's stack: /proc/thread-self/maps is unreadable");
  return *mapping;
}

class RootFinder {
public:
  RootFinder(const Mappings& mappings, Range heap, VisitRoot visit) : mappings_(mappings), heap_(heap), visit_(visit) {}

  void visitAll(const StoppedWorld& world) {
    platform::forEachGlobalRange([&](Range range) { visitGlobals(range); });
    world.threads().forEach([&](Thread& thread) {
      origin_ = {Origin::Kind::threadLocals, thread.id};
      const Range storage = platform::threadLocalStorage(thread.threadPointer);
      const heap::Lanes& lanes = thread.cache.lanes();
      visitReadable({storage.begin, addressOf(lanes.data())});
      visitReadable({addressOf(lanes.data() + lanes.size()), storage.end});
      origin_.kind = Origin::Kind::stack;
      visitStacks(thread);
    });
    origin_ = {Origin::Kind::mappings};
    mappings_.forEachRoot(touched_, *this);
  }

  void operator()(Range range) const { visit_(range, origin_); }

private:
  void visitReadable(Range range) const { mappings_.forEachReadable(range, *this); }

  void visitTouched(Range range) {
    mappings_.forEachReadable(range, [&](Range part) { touched_.forEach(part, *this); });
  }

  // Programs declare arrays far larger than they use. Most have none, and are spared the system calls.
  void visitGlobals(Range range) {
    range.size() > 256 * kib && !mappings_.hasSharedGlobals() ? visitTouched(range) : visitReadable(range);
  }

  // A stack in the heap is an object like any other, which a word that points into it keeps. One in a mapping or a
  // global is a root already.
  bool visitIfKnown(Address inStack) const {
    if (heap_.contains(inStack)) visit_({addressOf(&inStack), addressOf(&inStack + 1)}, origin_);
    return heap_.contains(inStack) || mappings_.isRoot(inStack) || platform::isInModule(inStack);
  }

  void visitStacks(Thread& thread) {
    const Address stackPointer = thread.stoppedAt;
    const bool isOwnKnown = visitIfKnown(thread.stack.end - 1);
    if (thread.stack.contains(stackPointer) && !thread.hasNestedStack) {
      visitReadable({stackPointer, thread.stack.end});
      return;
    }
    // It may be on a fibre or a signal stack, and nothing says how much of its own stack is in use.
    Range own;
    if (!isOwnKnown) {
      if (!thread.stackFloor) thread.stackFloor = thread.stack.begin = mappingAround(thread.stack.end - 1).begin;
      visitTouched(own = platform::mappedEndOf({thread.stackFloor, thread.stack.end}));
    }
    if (!own.contains(stackPointer) && !visitIfKnown(stackPointer)) visitReadable(mappingAround(stackPointer));
  }

  const Mappings& mappings_;
  Range heap_;
  VisitRoot visit_;
  Origin origin_{Origin::Kind::globals};
  platform::TouchedPages touched_;
};

} // namespace

void forEachRoot(const StoppedWorld& world, const Mappings& mappings, Range heap, VisitRoot visit) {
  RootFinder(mappings, heap, visit).visitAll(world);
}

} // namespace gleaner::roots
