// One thread's share of marking. It may run beside the program: whatever the program changes meanwhile is on a written
// page, and is scanned again.
#pragma once

#include "collector/worklist.hpp"
#include "heap/heap.hpp"
#include "platform/cpu.hpp"

namespace gleaner::collector {

// The object that a word keeps alive, if it points into the heap: tags in its top bits make no difference.
inline Address withoutTag(Address word) { return word & lowBits(platform::addressBits); }

inline Address readWord(Address address) {
  using UnalignedWord [[gnu::aligned(1), gnu::may_alias]] = Address;
  return *pointerTo<const volatile UnalignedWord>(address);
}

class Marker {
public:
  constexpr Marker(heap::Heap& heap, const bool& notesStrays) : heap_(heap), notesStrays_(notesStrays) {}

  Worklist work;

  // Freed objects that were reached. Scanning one changes it, which is safe only in a pause.
  platform::PageVector<Task> postponed;
  bool isInPause = false;

  std::size_t markedBytes = 0;

  // No other marker may be at work.
  void scanRoot(Range range);

  // Queues the objects in a range of the heap that may hold pointers, or only its manual ones.
  void addRescan(Range range, Bits heap::Chunk::* blocks);

  // Works for some microseconds. Marks need no atomic operations while a marker is alone.
  void step(bool isAlone);

  void releaseMemory();

private:
  template <bool IsAlone> class Tracer;

  heap::Heap& heap_;
  const bool& notesStrays_; // For the verifier: see BlockExtra::strayed.
};

} // namespace gleaner::collector
