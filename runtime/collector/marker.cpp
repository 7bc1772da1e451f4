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

} // namespace

void Marker::scanRoot(Range range) {
  const Sieve sieve(heap_.space.range());
  edges_.gather([=] [[gnu::always_inline]] (auto& gatherer) { sieve.forEach(range, gatherer); });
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

  return edges_.gather([this, tasks = std::span(batch).first(count)] [[gnu::always_inline]] (auto& gatherer) {
    std::size_t done = tasks.size();
    forEachFetched(
        tasks, [] [[gnu::always_inline]] (Task task) { task.prefetch(); },
        [&] [[gnu::always_inline]] (Task task) {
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
    heap_.typeOf(cell).isOfContainer ? scanAbandonedPart(cell, part) : scanFreedPart(cell, part);
    return;
  }
  edges_.gather([this, cell, part] [[gnu::always_inline]] (auto& gatherer) {
    forEachEdge(heap_, cell, part, VectorsOf<decltype(gatherer)>(), gatherer);
  });
}

void Marker::trimMemory() {
  if (work.tasks.empty()) work.tasks.trim();
}

void Marker::releaseMemory() {
  work.rescans.release();
  work.tasks.release();
  postponed.release();
  abandoned.release();
}

} // namespace gleaner::collector
