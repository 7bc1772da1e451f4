#include "collector/marker.hpp"

#include <array>

#include "collector/manual_scan.hpp"

namespace gleaner::collector {

using namespace heap;

namespace {

// The sizes of one step, which bound how late a deadline is noticed.
constexpr std::size_t tasksPerStep = 2048;
constexpr std::size_t longestPart = 4 * kib;
constexpr std::size_t partBytesPerTask = 16; // What a part counts for.
constexpr std::size_t longestRescan = 8 * blockSize;

// Enough objects in flight to hide the latency of memory, and few enough to stay in the first-level cache.
constexpr std::size_t tasksPerBatch = 128;

// The processor drops prefetches that come in a long burst, so they run a little ahead of the visits.
template <class Item, class Fetch, class Visit>
[[gnu::always_inline]] inline void forEachFetched(std::span<Item> items, Fetch fetch, Visit visit) {
  constexpr std::size_t lead = 32;
  for (const Item item : items.first(std::min(lead, items.size()))) fetch(item);
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (index + lead < items.size()) fetch(items[index + lead]);
    visit(items[index]);
  }
}

// As Heap::forEachCandidate, but it may leave out words that point to marked cells.
template <class Vectors, class Visit>
[[gnu::always_inline]] inline void forEachEdge(const Heap& heap, const Cell& cell, Range part, Vectors, Visit&& visit) {
  if (heap.space.block(cell.head).type != Types::manual) return heap.forEachCandidate(cell, part, visit);
  heap.sealed.forEachGap(cell.range(), [&](Range readable) __attribute__((always_inline)) {
    forEachUncovered<false, Vectors>(heap.space, readable, part, visit);
  });
}

} // namespace

void Marker::scanRoot(Range range) {
  const Sieve sieve(heap_.space.range());
  edges_.gather([=](auto& gatherer) __attribute__((always_inline)) { sieve.forEach(range, gatherer); });
  edges_.flush();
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
  std::copy_n(first, count, batch.begin());
  work.tasks.setEnd(first);

  return edges_.gather([this, tasks = std::span(batch).first(count)](auto& gatherer) __attribute__((always_inline)) {
    std::size_t done = tasks.size();
    forEachFetched(
        tasks, [](Task task) __attribute__((always_inline)) { task.prefetch(); },
        [&](Task task) __attribute__((always_inline)) {
          if (!task.isPart()) [[likely]]
            gatherer.add(task);
          else if (done < tasksPerStep)
            gatherer.aside([&] { done += scanFirstOfPart(task.part()) / partBytesPerTask; });
          else
            work.tasks.push(task);
        });
    return done;
  });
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
  edges_.gather([this, cell, part](auto& gatherer) __attribute__((always_inline)) {
    forEachEdge(heap_, cell, part, VectorsOf<decltype(gatherer)>(), gatherer);
  });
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
      EdgeMarker::Gatherer(edges_, platform::NarrowVectors()).add(address);
    else if (isInPause)
      std::fill_n(pointerTo<char>(at), wordSize, 0);
    else
      needsPause = true;
  };
  const Range all = space.range();
  const auto visit = [&](Address at) __attribute__((always_inline)) {
    const Address address = withoutTag(readWord(at));
    if (address - all.begin < all.size() && (clearsAll || space.markOf(address) != space.markingEpoch().value))
      visitTarget(at, address);
  };
  platform::withVectors([&](auto vectors)
                            __attribute__((always_inline)) { forEachEdge(heap_, cell, part, vectors, visit); });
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
      rescanMarked(head, space.marksOf(starts.begin, cellSize, end - first), part);
    if (space.extra(head).hasManual) rescanManual(block, span, starts, part);
  }
}

// For the cells that begin in `starts`. addRescan has marked them all, unless it saw only part of their span.
void Marker::rescanManual(const Block& block, Range span, Range starts, Range part) {
  const Space& space = heap_.space;
  const std::size_t cellSize = block.cellBytes();
  if (block.type == Types::manual)
    heap_.sealed.forEachGap(span, [&](Range readable) {
      edges_.gather([&space, readable, part](auto& gatherer) __attribute__((always_inline)) {
        forEachUncovered<true, VectorsOf<decltype(gatherer)>>(space, readable, part, gatherer);
      });
    });
  EdgeMarker::Gatherer gatherer(edges_, platform::NarrowVectors());
  if (cellSize > abi::largestLaneCell) {
    for (Address cell = starts.begin; cell < starts.end; cell += cellSize)
      if (space.stateOf(cell, cellSize) == CellState::manual) gatherer.add(cell);
    return;
  }
  constexpr auto manual = static_cast<std::uint8_t>(CellState::manual);
  for (Address at = roundDown(starts.begin, Space::coverStride); at < starts.end; at += Space::coverStride)
    forEachBit(platform::NarrowVectors::findBytes(&space.stateOf(at, cellSize), {manual, manual}) &
                   ~space.coverAround(at),
               [&](std::size_t bit) { gatherer.add(at + bit * granule); });
}

void Marker::rescanMarked(BlockIndex head, platform::LabelledCells cells, Range part) {
  const Space& space = heap_.space;
  const Block& block = space.block(head);
  if (block.scan != Scan::lookup && !block.pointerWords) return;
  edges_.gather([&, head, cells, part]<class Gatherer>(Gatherer& gatherer) __attribute__((always_inline)) {
    // The cells are listed first, so that their memory is on its way, and what this scan marks is not scanned twice.
    std::array<Address, granulesPerBlock + platform::listSlack> found;
    const std::uint8_t epoch = space.markingEpoch().value;
    Address* end = Gatherer::Vectors::template listCells<true>(cells, {epoch, epoch}, found.data());
    if (block.type == Types::manual) // The rest are for rescanManual.
      end = std::remove_if(found.data(), end, [&](Address cell) { return space.isCovered(cell - space.base()); });
    const std::span<const Address> marked(found.data(), end);
    const auto fetch = [](Address cell) __attribute__((always_inline)) { __builtin_prefetch(pointerTo(cell)); };

    const Scan scan = block.scan;
    const Bits words = block.pointerWords;
    if (scan == Scan::words && !block.hasFreed) {
      forEachFetched(marked, fetch, [&](Address cell) __attribute__((always_inline)) {
        gatherer.add(Task::ofWords(cell, words, Scan::words));
      });
      return;
    }
    forEachFetched(marked, fetch, [&](Address begin) __attribute__((always_inline)) {
      const Cell cell{begin, cells.size, head};
      if (const Task task = scan != Scan::lookup && !isFreed(space, block, begin, cells.size)
                                ? Task::ofWords(begin, words, scan)
                                : taskFor(heap_, cell);
          !task.isPart())
        gatherer.add(task);
      else
        gatherer.aside([this, cell, part] { scanPart(cell, cell.range().within(part)); });
    });
  });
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
