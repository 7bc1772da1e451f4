#include "collector/marker.hpp"

#include <array>

#include "collector/manual_scan.hpp"

namespace gleaner::collector {

using namespace heap;
using Gatherer = EdgeMarker::Gatherer;

namespace {

// The sizes of one step, which bound how late a deadline is noticed.
constexpr std::size_t tasksPerStep = 2048;
constexpr std::size_t longestPart = 4 * kib;
constexpr std::size_t partBytesPerTask = 16; // What a part counts for.
constexpr std::size_t longestRescan = 8 * blockSize;

// Enough objects in flight to hide the latency of memory, and few enough to stay in the first-level cache.
constexpr std::size_t tasksPerBatch = 128;

[[gnu::always_inline]] inline auto gatherInto(Gatherer& gatherer) {
  return [&](Address at) __attribute__((always_inline)) { gatherer.addIfInHeap(readWord(at)); };
}

// As Heap::forEachCandidate, but it may leave out words that point to marked cells.
template <class Visit>
[[gnu::always_inline]] inline void forEachEdge(const Heap& heap, const Cell& cell, Range part, Visit visit) {
  if (heap.space.block(cell.head).type != Types::manual) return heap.forEachCandidate(cell, part, visit);
  heap.sealed.forEachGap(cell.range(),
                         [&](Range readable) { forEachUncovered<false>(heap.space, readable, part, visit); });
}

} // namespace

void Marker::scanRoot(Range range) {
  Gatherer gatherer(edges_);
  Sieve(heap_.space.range()).forEach(range, gatherInto(gatherer));
  gatherer.aside([this] { edges_.flush(); });
}

void Marker::addRescan(Range range, Bits Chunk::* blocks) {
  Space& space = heap_.space;
  const std::size_t first = space.blockAt(range.begin), end = space.blockAt(range.end - 1) + 1;
  forEachChunkPart(space, first, end - first, [&](const Chunk& chunk, Bits inRange) {
    const std::size_t chunkStart = space.indexOf(chunk) * blocksPerChunk;
    forEachBit(chunk.manual & inRange, [&](std::size_t bit) {
      const auto head = static_cast<BlockIndex>(chunkStart + bit);
      const std::int32_t length = space.block(head).span;
      if (const Range span = space.rangeOfBlocks(head, length); length > 0 && span.within(range) == span)
        edges_.markedBytes += space.markManual(head);
    });
    for (Bits wanted = chunk.*blocks & inRange; wanted;) {
      const BitRun run = takeLowestRun(wanted);
      const Range stretch = space.rangeOfBlocks(chunkStart + run.begin, run.end - run.begin).within(range);
      for (Address at = stretch.begin; at < stretch.end; at += longestRescan)
        work.rescans.push({{at, std::min(at + longestRescan, stretch.end)}, blocks == &Chunk::manual});
    }
  });
}

void Marker::step() {
  if (!work.rescans.empty()) {
    for (std::size_t bytes = 0; bytes < longestRescan / 4 && !work.rescans.empty();) {
      bytes += work.rescans.back().range.size();
      rescan(work.rescans.pop());
    }
    edges_.flush();
  } else {
    for (std::size_t done = 0; done < tasksPerStep && !work.tasks.empty();) {
      done += edges_.followChain(tasksPerStep - done);
      done += scanBatch();
      edges_.flush();
    }
  }
}

// Returns the work done, in tasks.
std::size_t Marker::scanBatch() {
  std::array<Task, tasksPerBatch> batch;
  const std::size_t count = std::min(work.tasks.size(), tasksPerBatch);
  Task* const first = work.tasks.end() - count;
  for (std::size_t index = 0; index < count; ++index) {
    batch[index] = first[index];
    first[index].prefetch();
  }
  work.tasks.setEnd(first);

  std::size_t done = count;
  Gatherer gatherer(edges_);
  for (const Task task : std::span(batch).first(count)) {
    if (!task.isPart()) [[likely]]
      gatherer.addWords(task);
    else if (done < tasksPerStep)
      gatherer.aside([&] { done += scanFirstOfPart(task.part()) / partBytesPerTask; });
    else
      work.tasks.push(task);
  }
  return done;
}

// Halving leaves pieces of a big array for other markers, and few tasks on the stack. Returns the bytes scanned.
[[gnu::noinline]] std::size_t Marker::scanFirstOfPart(Range part) {
  const auto cell = heap_.space.find(part.begin);
  if (!cell || heap_.typeOf(*cell).pointers.isEmpty()) return 0;
  if (part.size() == cell->size && part.size() >= leastSparse) {
    // The first page goes by itself, so that no piece comes here again.
    work.tasks.push(Task::ofPart({part.begin, part.begin + platform::pageSize}));
    heap_.writtenPages.forEachTouched({part.begin + platform::pageSize, part.end},
                                      [&](Range touched) { work.tasks.push(Task::ofPart(touched)); });
    return longestPart;
  }
  while (part.size() > longestPart) {
    const Address middle = part.begin + roundUp(part.size() / 2, longestPart);
    work.tasks.push(Task::ofPart({middle, part.end}));
    part.end = middle;
  }
  scanPart(*cell, part);
  return part.size();
}

[[gnu::noinline]] void Marker::scanPart(const Cell& cell, Range part) {
  if (isFreed(heap_.space, heap_.space.block(cell.head), cell.begin, cell.size)) {
    scanFreedPart(cell, part);
    return;
  }
  Gatherer gatherer(edges_);
  forEachEdge(heap_, cell, part, gatherInto(gatherer));
}

// One dangling pointer must not keep a whole chain of freed objects.
[[gnu::noinline]] void Marker::scanFreedPart(const Cell& cell, Range part) {
  const Space& space = heap_.space;
  bool needsPause = false;
  // One of malloc's may dangle for good, and is quicker to scan again once it has none of them.
  const bool clearsAll = isInPause && space.block(cell.head).type == Types::manual;
  const auto visitTarget = [&](Address at, Address address) __attribute__((noinline)) {
    const auto target = space.find(address);
    if (!target || (!clearsAll && space.isMarked(*target)) || space.stateOf(*target) != CellState::freed)
      Gatherer(edges_).add(address);
    else if (isInPause)
      std::fill_n(pointerTo<char>(at), wordSize, 0);
    else
      needsPause = true;
  };
  const Range all = space.range();
  forEachEdge(heap_, cell, part, [&](Address at) __attribute__((always_inline)) {
    const Address address = withoutTag(readWord(at));
    if (address - all.begin < all.size() && (clearsAll || space.markOf(address) != space.markingEpoch().value))
      visitTarget(at, address);
  });
  if (needsPause) postponed.push(Task::ofPart(part));
}

// Scans again the marked objects in a range, and marks the manual ones.
void Marker::rescan(Rescan wanted) {
  const Range range = wanted.range;
  const Space& space = heap_.space;
  for (Address at = range.begin; at < range.end;) {
    const BlockIndex head = space.headOf(space.blockAt(at));
    const Block& block = space.block(head);
    const Range span = space.rangeOfBlocks(head, std::max<std::int32_t>(block.span, 1));
    const Range part = span.within({at, range.end});
    at = std::max(span.end, at + 1);
    const std::size_t count = block.cellCount.load(std::memory_order_acquire);
    if (count == 0 || part.empty()) continue;

    const std::size_t cellSize = block.cellBytes();
    const std::size_t first = (part.begin - span.begin) / cellSize;
    const std::size_t end = std::min(count, divideUp(part.end - span.begin, cellSize));
    if (first >= end) continue;
    const Range starts{span.begin + first * cellSize, span.begin + (end - 1) * cellSize + 1};
    const bool isAllCovered = wanted.isForRoots && block.type == Types::manual;
    if (block.markedCells[space.markingEpoch().parity()] > 0 && !isAllCovered)
      for (Address from = roundDown(starts.begin, blockSize); from < starts.end; from += blockSize)
        rescanMarked(head, starts.within({from, from + blockSize}), part);
    if (space.extra(head).hasManual) rescanManual(block, span, starts, part);
  }
}

// For the cells that begin in `starts`. addRescan has marked them all, unless it saw only part of their span.
void Marker::rescanManual(const Block& block, Range span, Range starts, Range part) {
  const Space& space = heap_.space;
  const std::size_t cellSize = block.cellBytes();
  Gatherer gatherer(edges_);
  if (block.type == Types::manual)
    heap_.sealed.forEachGap(
        span, [&](Range readable) { forEachUncovered<true>(space, readable, part, gatherInto(gatherer)); });
  if (cellSize > abi::largestLaneCell) {
    for (Address cell = starts.begin; cell < starts.end; cell += cellSize)
      if (space.stateOf(cell, cellSize) == CellState::manual) gatherer.add(cell);
    return;
  }
  constexpr auto manual = static_cast<std::uint8_t>(CellState::manual);
  for (Address at = roundDown(starts.begin, Space::coverStride); at < starts.end; at += Space::coverStride)
    forEachBit(platform::findBytes(&space.stateOf(at, cellSize), manual, manual) & ~space.coverAround(at),
               [&](std::size_t bit) { gatherer.add(at + bit * granule); });
}

// For the marked cells that begin in `starts`, which is within one block.
void Marker::rescanMarked(BlockIndex head, Range starts, Range part) {
  const Space& space = heap_.space;
  const std::uint8_t epoch = space.markingEpoch().value;

  // The cells are listed first, so that their memory is on its way, and what this scan marks is not scanned twice.
  constexpr std::size_t stride = Space::coverStride;
  const Block& block = space.block(head);
  const Address begin = roundDown(starts.begin, stride);
  std::array<std::uint16_t, granulesPerBlock> offsets;
  std::size_t count = 0;
  Bits wanted = ~lowBits((starts.begin - begin) / granule);
  for (Address at = begin; at < starts.end; at += stride, wanted = allBits) {
    wanted &= lowBits(divideUp(starts.end - at, granule));
    if (block.type == Types::manual) wanted &= ~space.coverAround(at); // Those are for rescanManual.
    forEachBit(platform::findBytes(&space.markOf(at), epoch, epoch) & wanted, [&](std::size_t bit) {
      __builtin_prefetch(pointerTo(at + bit * granule));
      offsets[count++] = static_cast<std::uint16_t>(at - begin + bit * granule);
    });
  }

  const std::size_t cellSize = block.cellBytes();
  const Scan scan = block.scan;
  const Bits words = block.pointerWords;
  Gatherer gatherer(edges_);
  for (const std::size_t offset : std::span(offsets).first(count)) {
    const Cell cell{begin + offset, cellSize, head};
    if (scan != Scan::lookup && !isFreed(space, block, cell.begin, cellSize))
      gatherer.addWords(Task::ofWords(cell.begin, words, scan));
    else if (const Task task = taskFor(heap_, cell); !task.isPart())
      gatherer.addWords(task);
    else
      gatherer.aside([this, cell, part] { scanPart(cell, cell.range().within(part)); });
  }
}

void Marker::trimMemory() {
  if (work.tasks.empty()) work.tasks.trim();
}

void Marker::releaseMemory() {
  work.rescans.release();
  work.tasks.release();
  postponed.release();
}

} // namespace gleaner::collector
