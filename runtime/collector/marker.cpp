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
constexpr std::size_t partsPerBatch = 32, partBytesPerBatch = 32 * kib;

void prefetchPart(Range part) {
  for (Address at = part.begin; at < part.end; at += platform::lineSize) __builtin_prefetch(pointerTo(at));
}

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
    for (std::size_t done = 0; done < tasksPerStep && !work.empty();) {
      // Parts fill a batch that is short of tasks.
      if (work.parts.empty())
        done += edges_.followChain(tasksPerStep - done);
      else if (work.tasks.size() < tasksPerBatch)
        done += scanParts();
      done += scanBatch();
      edges_.flush();
    }
  }
}

// These two return the work done, in tasks.
std::size_t Marker::scanBatch() {
  std::array<Task, tasksPerBatch> batch;
  const std::size_t count = std::min(work.tasks.size(), tasksPerBatch);
  Task* const first = work.tasks.end() - count;
  std::copy_n(first, count, batch.begin());
  work.tasks.setEnd(first);

  edges_.gather([tasks = std::span(batch).first(count)] [[gnu::always_inline]] (auto& gatherer) {
    forEachFetched(
        tasks, [] [[gnu::always_inline]] (Task task) { task.prefetch(); },
        [&] [[gnu::always_inline]] (Task task) { gatherer.add(task); });
  });
  return count;
}

std::size_t Marker::scanParts() {
  std::array<Range, partsPerBatch> batch;
  std::size_t count = 0, bytes = 0;
  while (!work.parts.empty() && count < partsPerBatch && bytes < partBytesPerBatch)
    bytes += (batch[count++] = takeFirstOfPart()).size();
  forEachFetched<2>(std::span(batch).first(count), prefetchPart, [&](Range part) {
    if (const auto cell = heap_.space.find(part.begin)) scanPart(*cell, part);
  });
  return bytes / partBytesPerTask;
}

// Halving leaves pieces of a big array for other markers, and few parts on the stack.
Range Marker::takeFirstOfPart() {
  Range part = work.parts.pop();
  if (part.size() >= leastSparse && part == heap_.space.find(part.begin).value_or(Cell{}).range()) {
    // The first page goes by itself, so that no piece comes here again.
    heap_.writtenPages.forEachTouched({part.begin + platform::pageSize, part.end},
                                      [&](Range touched) { work.parts.push(touched); });
    return {part.begin, part.begin + platform::pageSize};
  }
  while (part.size() > longestPart) {
    const Address middle = part.begin + roundUp(part.size() / 2, longestPart);
    work.parts.push({middle, part.end});
    part.end = middle;
  }
  return part;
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
  if (work.parts.empty()) work.parts.trim();
}

void Marker::releaseMemory() {
  work.rescans.release();
  work.tasks.release();
  work.parts.release();
  postponed.release();
  abandoned.release();
}

} // namespace gleaner::collector
