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

// Enough objects in flight to hide the latency of memory, and few enough to stay in the first-level cache.
constexpr std::size_t tasksPerBatch = 128;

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

void Marker::trimMemory() {
  if (work.tasks.empty()) work.tasks.trim();
}

void Marker::releaseMemory() {
  work.rescans.release();
  work.tasks.release();
  postponed.release();
}

} // namespace gleaner::collector
