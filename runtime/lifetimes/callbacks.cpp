#include "lifetimes/callbacks.hpp"

#include <algorithm>

#include "base/report.hpp"
#include "platform/interrupt.hpp"
#include "roots/threads.hpp"

namespace gleaner::lifetimes {

namespace {

// A place where nothing was constructed yet, or an element that a container has dropped.
bool isAllZeroes(Range bytes) {
  for (; bytes.size() >= wordSize; bytes.begin += wordSize)
    if (heap::readWord(bytes.begin)) return false;
  return std::ranges::none_of(std::span(pointerTo<char>(bytes.begin), bytes.size()), std::identity());
}

} // namespace

void Callbacks::add(gleaner_root_source& source) {
  source.next = std::exchange(sources_, &source);
  if (source.next) source.next->previous = &source;
  isInUse_ = true;
}

void Callbacks::remove(gleaner_root_source& source) {
  (source.previous ? source.previous->next : sources_) = source.next;
  if (source.next) source.next->previous = source.previous;
}

void* Callbacks::functionFor(abi::Key key) const {
  void* function = functions_.get(key);
  if (!function) fatal("an object's destructor or trace function is unknown: its module's constructors have not run");
  return function;
}

[[gnu::always_inline]] inline void Callbacks::call(gleaner_trace_function function, void* context, Words& reported) {
  gleaner_tracer tracer{reported, progress_};
  roots::ThreadLocals& self = roots::thisThread;
  roots::Thread* const thread = std::exchange(self.thread, nullptr);
  self.isInCallback = true;
  progress_.add(1);
  function(context, &tracer);
  progress_.add(1);
  self.isInCallback = false;
  self.thread = thread;
}

Range Callbacks::reportRoots() {
  roots_.clear();
  for (const gleaner_root_source* source = sources_; source; source = source->next)
    call(source->report, source->context, roots_);
  return roots_.bytes();
}

// `within` is all or part of a cell.
template <class Visit> void Callbacks::forEachSlot(Range within, Visit visit) const {
  if (const auto cell = heap_.space.cellAt(within.begin)) forEachSlot(*cell, within, visit);
}

template <class Visit>
[[gnu::always_inline]] inline void Callbacks::forEachSlot(const heap::Cell& cell, Range within, Visit visit) const {
  const heap::Type& type = heap_.typeOf(cell);
  if (type.traced.empty()) return;
  const Address first = cell.begin + type.cookie;
  const std::size_t skipped = within.begin > first ? (within.begin - first) / type.elementSize : 0;
  for (Address element = first + skipped * type.elementSize;
       element < within.end && element + type.elementSize <= cell.range().end; element += type.elementSize)
    for (const abi::Slot& slot : type.traced)
      if (const Address object = element + slot.offset; object >= within.begin && object + slot.size <= within.end)
        visit(object, slot);
}

[[gnu::always_inline]] inline void Callbacks::traceSlot(Address object, const abi::Slot& slot, Words& reported) {
  if (isAllZeroes({object, object + slot.size}) || destroyedSizes_.get(object) >= slot.size) return;
  if (slot.key != lastKey_) lastFunction_ = functionFor(lastKey_ = slot.key);
  call(reinterpret_cast<gleaner_trace_function>(lastFunction_), pointerTo(object), reported);
}

std::size_t Callbacks::trace(Address begin, Words& reported) {
  const heap::Space& space = heap_.space;
  const heap::BlockIndex head = space.headOf(space.blockAt(begin));
  const heap::Cell cell{begin, space.block(head).cellBytes(), head};
  if (space.block(head).hasFreed && space.stateOf(cell) == heap::CellState::freed) return 0;
  forEachSlot(cell, cell.range(), [&](Address object, const abi::Slot& slot) { traceSlot(object, slot, reported); });
  return cell.size;
}

void Callbacks::indexDestroyed(Range part) {
  std::size_t& size = destroyedSizes_[part.begin];
  size = std::max(size, part.size());
}

void Callbacks::stopTracing(Range object) {
  lastReport_.clear();
  forEachSlot(object, [&](Address part, const abi::Slot& slot) {
    const platform::BlockedSignals blocked; // The thread looks unknown during the call.
    traceSlot(part, slot, lastReport_);
  });
  forEachSlot(object, [&](Address part, const abi::Slot& slot) {
    destroyed_.push({part, part + slot.size});
    indexDestroyed({part, part + slot.size});
  });
}

void Callbacks::resumeTracing(Range object) {
  if (destroyed_.empty()) return;
  forEachSlot(object, [&](Address part, const abi::Slot&) {
    if (destroyedSizes_.get(part) != 0) destroyedSizes_[part] = 0;
  });
}

void Callbacks::dropUnmarked() {
  traced_.removeIf([&](Address cell) { return !heap_.space.isMarked(cell); });
  const std::size_t before = destroyed_.size();
  destroyed_.removeIf([&](Range part) {
    const auto cell = heap_.space.find(part.begin);
    return !cell || !heap_.space.isMarked(*cell) || destroyedSizes_.get(part.begin) == 0;
  });
  if (destroyed_.size() == before) return;
  destroyedSizes_.clear();
  for (const Range part : destroyed_) indexDestroyed(part);
}

void Callbacks::startWatchdog() {
  if (isInUse_ && !isWatched_.exchange(true)) isWatched_ = platform::startHelperThread(runWatchdog, this);
}

// It counts its own looks rather than seconds, so that time spent suspended or in a debugger does not count.
void* Callbacks::runWatchdog(void* self) {
  constexpr int mostLooks = 10;
  Callbacks& callbacks = *static_cast<Callbacks*>(self);
  for (int looks = 0; looks < mostLooks; ++looks) {
    const std::size_t before = callbacks.progress_;
    platform::sleepFor(500ms);
    if (callbacks.progress_ != before) {
      looks = -1;
    } else if (before % 2 == 0) {
      callbacks.isWatched_ = false;
      return nullptr;
    }
  }
  fatal("a root source or trace function has made no progress for 5 seconds: it runs while all other threads are "
        "stopped, so it must not take a lock or wait");
}

} // namespace gleaner::lifetimes
