// The record of a destructor or callback that is to run when its object dies.
#pragma once

#include <algorithm>
#include <atomic>

#include "gleaner/gc.h"
#include "lifetimes/record_list.hpp"

namespace gleaner::lifetimes {

struct Finalizer {
  // NOLINTNEXTLINE(performance-enum-size): with padding, a record is copied in overlapping parts, which stalls.
  enum class State : std::uint32_t { waiting, finalized, cancelled };

  Address object;
  gleaner_finalizer callback; // Null for a destructor.
  Address context;            // A callback's, or the key of a destructor with its type's size above that.
  std::uint32_t before = 0;
  State state = State::waiting;

  static Finalizer ofDestructor(Address object, abi::Key key, std::size_t size) {
    return {object, nullptr, std::min<std::size_t>(size, UINT32_MAX) << 32 | key};
  }
  abi::Key destructor() const { return static_cast<abi::Key>(context); }
  Range destroyed() const { return {object, object + (context >> 32)}; }

  // Returns the state that it had. The thread that runs finalizers does this without the lock.
  State leaveWaiting(State next) {
    State expected = State::waiting;
    std::atomic_ref(state).compare_exchange_strong(expected, next);
    return expected;
  }

  // Only destructors are looked up. An earlier record of the same one is of an object whose storage has been reused.
  Address key() const { return callback ? 0 : object; }
  bool matches(const Finalizer& other) const { return object == other.object && destructor() == other.destructor(); }
  void cancel() { leaveWaiting(State::cancelled); }
};

using FinalizerList = RecordList<Finalizer>;

} // namespace gleaner::lifetimes
