#pragma once

#include <atomic>

namespace gleaner {

// A field that threads read and write with no lock and no ordering. It costs what a plain field does.
template <class T> class Relaxed {
public:
  constexpr Relaxed(T value = {}) : value_(value) {}
  Relaxed(const Relaxed&) = delete;
  Relaxed& operator=(const Relaxed&) = delete;

  T get() const { return value_.load(std::memory_order_relaxed); }
  operator T() const { return get(); }
  Relaxed& operator=(T value) {
    value_.store(value, std::memory_order_relaxed);
    return *this;
  }

  // Does nothing if another thread has changed it from `old`.
  void replace(T old, T value) { value_.compare_exchange_strong(old, value, std::memory_order_relaxed); }

  // Not atomic: of two threads' additions, one may be lost.
  void add(T amount) { *this = static_cast<T>(*this + amount); }
  void subtract(T amount) { *this = static_cast<T>(*this - amount); }

private:
  std::atomic<T> value_;
};

} // namespace gleaner
