// Waiting, without allocation and without any lock of the C library. An Event is safe in a signal handler.
#pragma once

#include <atomic>
#include <cstdint>

#include "base/time.hpp"

namespace gleaner::platform {

class Mutex {
public:
  bool try_lock() { // NOLINT(readability-identifier-naming): std::unique_lock's name.
    std::uint32_t expected = unlocked;
    return state_.compare_exchange_strong(expected, locked, std::memory_order_acquire);
  }
  void lock() {
    if (!holdsAll && !try_lock()) lockSlowly();
  }
  // An exchange would double the cost of a lock. Without one, a waiter that comes just now wakes by its timeout.
  void unlock() {
    if (holdsAll) return;
    const bool hasWaiters = state_.load(std::memory_order_relaxed) == contended;
    state_.store(unlocked, std::memory_order_release);
    if (hasWaiters) wakeOne();
  }

  // Set in the thread that is forking. It holds the locks already, and the C library's fork may allocate.
  static constinit inline thread_local bool holdsAll = false;

private:
  static constexpr std::uint32_t unlocked = 0, locked = 1, contended = 2;

  void lockSlowly();
  void wakeOne();

  std::atomic<std::uint32_t> state_ = unlocked;
};

// To wait for a condition: take a ticket, test the condition, and if it is false wait with that ticket.
class Event {
public:
  using Ticket = std::uint32_t;

  Ticket ticket() const { return count_.load(); }
  void notify();

  // Returns whether there was a notification since the ticket was taken. Spins first, as waking a thread takes
  // tens of microseconds.
  bool wait(Ticket ticket, Duration spin, Time deadline = never);

private:
  std::atomic<Ticket> count_ = 0;
  std::atomic<std::uint32_t> sleepers_ = 0;
};

inline void sleepFor(Duration time) { Event().wait(0, 0us, Clock::now() + time); }

} // namespace gleaner::platform
