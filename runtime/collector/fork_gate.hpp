#pragma once

#include <atomic>

#include "platform/sync.hpp"

namespace gleaner::collector {

// Keeps forks and collections apart, so that no child inherits the loader's lock from a thread that it does not have.
// Any number of threads may be inside, and a waiting fork does not hold up new ones: one of those may own the lock
// that the others are waiting for.
class ForkGate {
public:
  void lock() {
    changeWhen([](int inside) { return inside != closed; }, 1);
  }
  void unlock() { change(-1); }

  void close() {
    changeWhen([](int inside) { return inside == 0; }, closed);
  }
  void reopen() { change(-closed); }

private:
  static constexpr int closed = -1;

  void changeWhen(bool (*isReady)(int), int amount) {
    while (true) {
      const platform::Event::Ticket ticket = changed_.ticket();
      int inside = inside_;
      if (!isReady(inside))
        changed_.wait(ticket, 0us);
      else if (inside_.compare_exchange_strong(inside, inside + amount))
        return;
    }
  }

  void change(int amount) {
    inside_ += amount;
    changed_.notify();
  }

  std::atomic<int> inside_ = 0;
  platform::Event changed_;
};

} // namespace gleaner::collector
