// Stops every other thread of the program, wherever it is.
#pragma once

#include <atomic>

#include "base/function_ref.hpp"
#include "roots/threads.hpp"

namespace gleaner::roots {

// While one exists, the other threads are stopped. They may hold any lock of the C library, so the owner must not
// allocate or use stdio.
class StoppedWorld {
public:
  // The caller's own registers are saved at or above `stackPointer`, if it is one of the program's threads.
  StoppedWorld(Threads& threads, Address stackPointer);
  StoppedWorld(const StoppedWorld&) = delete;
  StoppedWorld& operator=(const StoppedWorld&) = delete;
  ~StoppedWorld();

  const Threads& threads() const { return threads_; }

private:
  void stopOthers();

  Threads& threads_;
};

// Puts off a stop of this thread until the scope ends. The scope must be short, and must not wait for the collector.
class NoStopping {
public:
  NoStopping() {
    thisThread.isBusy = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  NoStopping(const NoStopping&) = delete;
  NoStopping& operator=(const NoStopping&) = delete;
  ~NoStopping() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thisThread.isBusy = false;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (thisThread.isAskedToStop) [[unlikely]]
      stopNow();
  }

private:
  [[clang::preserve_most]] static void stopNow();
};

} // namespace gleaner::roots
