#include "lifetimes/callbacks.hpp"

#include <algorithm>

#include "base/report.hpp"
#include "roots/threads.hpp"

namespace gleaner::lifetimes {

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

// All zeroes is a place where nothing was constructed yet, or an element that a container has dropped.
std::size_t Callbacks::trace(Address begin, Words& reported) {
  const heap::Space& space = heap_.space;
  const heap::BlockIndex head = space.headOf(space.blockAt(begin));
  const heap::Cell cell{begin, space.block(head).cellBytes(), head};
  if (space.block(head).hasFreed && space.stateOf(cell) == heap::CellState::freed) return 0;
  const heap::Type& type = heap_.typeOf(cell);
  for (Address element = begin + type.cookie; element + type.elementSize <= begin + cell.size;
       element += type.elementSize)
    for (const abi::Slot& slot : type.traced) {
      const std::span object(pointerTo<char>(element + slot.offset), slot.size);
      if (std::ranges::any_of(object, std::identity()))
        call(reinterpret_cast<gleaner_trace_function>(functionFor(slot.key)), object.data(), reported);
    }
  return cell.size;
}

void Callbacks::dropUnmarked() {
  traced_.removeIf([&](Address cell) { return !heap_.space.isMarked(cell); });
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
