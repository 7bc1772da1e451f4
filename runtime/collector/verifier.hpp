// The checks behind GLEANER_VERIFY and GLEANER_STRESS.
#pragma once

#include "collector/observer.hpp"
#include "platform/page_vector.hpp"

namespace gleaner::collector {

// Traces the whole heap again in the simplest way. It shares none of the marker's shortcuts: no generations, no masks,
// no other threads.
class Verifier {
public:
  struct Root {
    Address holder, word;
  };

  explicit constexpr Verifier(const heap::Heap& heap) : heap_(heap) {}

  void beginPause() { roots_.clear(); }

  // Some roots change even in a pause: the frames in which threads wait, and the collector's own variables. Their bytes
  // may come to look like a pointer, so the marker is given the very copy that the verifier reads.
  void copyRoot(Range range, FunctionRef<void(Range)> mark);

  // In a collection's last pause. Aborts if it reaches an object that is not marked, also from `queued` words.
  void check(const roots::Threads& threads, Range queued) const;

private:
  const heap::Heap& heap_;
  platform::PageVector<Root> roots_;
};

// In a collection's last pause: fills the cells that the sweep will reclaim, so that a program that still uses one
// fails at once.
void poisonUnmarked(const heap::Heap& heap, bool full);

// The verifier's notes hold until the marks that they excuse are dropped.
void forgetStrays(const heap::Heap& heap);

} // namespace gleaner::collector
