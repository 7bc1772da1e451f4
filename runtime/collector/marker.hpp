// One thread's share of marking. It may run beside the program: whatever the program changes meanwhile is on a written
// page, and is scanned again.
#pragma once

#include <utility>

#include "collector/edge_marker.hpp"

namespace gleaner::collector {

// The processor drops prefetches that come in a long burst, so they run a little ahead of the visits.
template <std::size_t Lead = 32, class Item, class Fetch, class Visit>
[[gnu::always_inline]] inline void forEachFetched(std::span<Item> items, Fetch fetch, Visit visit) {
  for (const Item item : items.first(std::min(Lead, items.size()))) fetch(item);
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (index + Lead < items.size()) fetch(items[index + Lead]);
    visit(items[index]);
  }
}

class Marker {
public:
  constexpr Marker(heap::Heap& heap, const bool& notesStrays) : heap_(heap), edges_(heap, work, notesStrays) {}

  Worklist work;

  // Freed objects whose pointers to other freed objects must be cleared, which is safe only in a pause.
  platform::PageVector<Range> postponed;
  bool isInPause = false;

  // Parts of containers' freed buffers. Their pointers are not followed, and go to clearDeadIn once marking has ended.
  platform::PageVector<Range> abandoned;
  void clearDeadIn(Range part) const;

  void scanRoot(Range range);

  // Queues the objects in a range of the heap that may hold pointers, or only its manual ones. For a pause.
  void addRescan(Range range, Bits heap::Chunk::* blocks);

  // Works for some microseconds.
  void step();

  std::size_t takeMarkedBytes() { return std::exchange(edges_.markedBytes, 0); }

  // After a wide graph, gives back the memory of an empty stack.
  void trimMemory();
  void releaseMemory();

private:
  static constexpr std::size_t longestRescan = 8 * heap::blockSize;

  std::size_t scanBatch();
  std::size_t scanParts();
  Range takeFirstOfPart();
  void scanPart(const heap::Cell& cell, Range part);

  // These are in freed_cells.cpp, as is clearDeadIn.
  void scanFreedPart(const heap::Cell& cell, Range part);
  void scanAbandonedPart(const heap::Cell& cell, Range part);

  // These are in rescan.cpp.
  void rescan(Rescan wanted);
  void rescanManual(const heap::Block& block, Range span, Range starts, Range part);
  void rescanMarked(heap::BlockIndex head, platform::LabelledCells cells, Range part);

  heap::Heap& heap_;
  EdgeMarker edges_;
};

} // namespace gleaner::collector
