// The program's code that runs in a pause: root sources and trace functions.
//
// Such code must not allocate or wait. While it runs, its thread looks unknown to the runtime, so every way into the
// heap reports the mistake. A watchdog reports a wait, as the thread that could end it may be stopped.
#pragma once

#include <atomic>

#include "gleaner/gc.h"
#include "heap/heap.hpp"
#include "platform/address_map.hpp"

struct gleaner_root_source { // NOLINT(readability-identifier-naming): a public name.
  gleaner_trace_function report;
  void* context;
  gleaner_root_source *previous, *next;
};

namespace gleaner::lifetimes {

class Callbacks {
public:
  using Words = platform::PageVector<Address>;

  explicit constexpr Callbacks(const heap::Heap& heap) : heap_(heap) {}

  // These need the lifetimes' lock.
  void add(gleaner_root_source& source);
  void remove(gleaner_root_source& source);
  void addTraced(Address cell) {
    traced_.push(cell);
    isInUse_ = true;
  }
  // The destructor or trace function that descriptors name by this key.
  void define(abi::Key key, void* function) {
    functions_[key] = function;
    lastKey_ = 0;
  }
  void* functionFor(abi::Key key) const;

  // A finalizer is about to destroy the object. Its trace functions are called a last time, and what they report is a
  // root until the next call. They resume if another object is constructed there.
  void stopTracing(Range object);
  void resumeTracing(Range object);

  bool isInUse() const { return isInUse_; }

  // Before a collection. Allocates.
  void startWatchdog();
  void afterForkInChild() { isWatched_ = false; }

  // The rest is for a pause.

  // Where the words are that the root sources report.
  Range reportRoots();

  // The cells with trace functions. Only these are traced: a stale word may mark a vacant cell of the same type.
  std::span<const Address> tracedCells() const { return {traced_.begin(), traced_.end()}; }
  std::size_t trace(Address begin, Words& reported); // Returns the cell's size.
  Range lastReport() const { return lastReport_.bytes(); }
  void dropUnmarked();

private:
  template <class Visit> void forEachSlot(Range within, Visit visit) const;
  template <class Visit> void forEachSlot(const heap::Cell& cell, Range within, Visit visit) const;
  void indexDestroyed(Range part);
  void traceSlot(Address object, const abi::Slot& slot, Words& reported);
  void call(gleaner_trace_function function, void* context, Words& reported);
  static void* runWatchdog(void* self);

  const heap::Heap& heap_;
  gleaner_root_source* sources_ = nullptr;
  Words traced_, roots_, lastReport_;
  platform::PageVector<Range> destroyed_;
  platform::AddressMap<std::size_t> destroyedSizes_; // The largest of those at each address.
  platform::AddressMap<void*> functions_;
  abi::Key lastKey_ = 0; // The latest lookup there.
  void* lastFunction_ = nullptr;

  Relaxed<bool> isInUse_;
  std::atomic<bool> isWatched_ = false;
  Relaxed<std::size_t> progress_; // Odd during a call.
};

} // namespace gleaner::lifetimes

struct gleaner_tracer { // NOLINT(readability-identifier-naming): a public name.
  gleaner::lifetimes::Callbacks::Words& reported;
  gleaner::Relaxed<std::size_t>& progress;
};
