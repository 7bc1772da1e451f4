#include "heap/written_pages.hpp"

#include "platform/pagemap.hpp"

namespace gleaner::heap {

using Pages = platform::WriteTracker::Pages;

template <class Select, class Visit> void WrittenPages::forEachRun(Select select, Visit visit) {
  const std::span<Chunk> chunks = space_.chunks();
  for (std::size_t first = 0; first < chunks.size();) {
    std::size_t end = first;
    while (end < chunks.size() && select(chunks[end])) ++end;
    if (end > first) visit(first, end - first);
    first = end + 1;
  }
}

// Only a large object can leave a whole chunk untouched.
template <class Select, class Visit> void WrittenPages::forEachLikeRun(Select select, Visit visit) {
  const auto pagesOf = [&](const Chunk& chunk) {
    const auto first = static_cast<BlockIndex>(space_.indexOf(chunk) * blocksPerChunk);
    return !chunk.isSplit && space_.block(space_.headOf(first)).spanBytes() >= chunkSize ? Pages::present : Pages::all;
  };
  // A visit may find a chunk split, so this order visits none twice.
  for (const Pages pages : {Pages::all, Pages::present})
    forEachRun([&](const Chunk& chunk) { return select(chunk) && pagesOf(chunk) == pages; },
               [&](std::size_t first, std::size_t count) { visit(space_.rangeOfChunks(first, count), pages); });
}

void WrittenPages::startTracking() {
  if (isTracking_ || wasRefused_) return;
  isTracking_ = tracker_.start(space_.range());
  wasRefused_ = !isTracking_;
}

// Closing the kernel's descriptor lifts the protection.
void WrittenPages::stopTracking() {
  if (!isTracking_) return;
  isTracking_ = false;
  tracker_.stop();
  for (Chunk& chunk : space_.chunks()) chunk.isProtected = false;
}

void WrittenPages::open(Chunk& chunk) {
  if (!chunk.isProtected) return;
  chunk.isProtected = false;
  tracker_.unprotect(space_.rangeOfChunks(space_.indexOf(chunk)));
}

// Only a pause may open a descriptor, whose number the program could be counting on. Without tracking, all marking is
// in one.
void WrittenPages::forEachTouched(Range range, FunctionRef<void(Range)> visit) const {
  isTracking() ? tracker_.forEachTouched(range, visit) : platform::TouchedPages().forEach(range, visit);
}

std::size_t WrittenPages::takeWritten(FunctionRef<void(Range)> visit) {
  std::size_t pages = 0;
  bool intact = true;
  const auto visitFaulted = [&](Range range) {
    // Whole huge pages were first touched, not faulted in one by one.
    if (range.begin % chunkSize != 0 || range.end % chunkSize != 0) pages += range.size() / platform::pageSize;
    if (range.size() < chunkSize) space_.chunkOf(space_.blockAt(range.begin)).isSplit = true;
    visit(range);
  };
  forEachLikeRun(
      [](const Chunk& chunk) { return chunk.isProtected && chunk.scannable; },
      [&](Range range, Pages which) { intact = intact && tracker_.takeWritten(range, which, visitFaulted); });
  if (!intact) stopTracking();
  // Manual cells are marked as they are found here, touched or not.
  forEachRun([](const Chunk& chunk) { return !chunk.isProtected && chunk.manual; },
             [&](std::size_t first, std::size_t count) { visit(space_.rangeOfChunks(first, count)); });
  forEachLikeRun([](const Chunk& chunk) { return !chunk.isProtected && !chunk.manual && chunk.scannable; },
                 [&](Range range, Pages which) {
                   const bool isSparse = range.size() >= leastSparse && which == Pages::present;
                   isSparse ? forEachTouched(range, visit) : visit(range);
                 });
  return pages;
}

void WrittenPages::protect(std::span<const std::uint32_t> spared) {
  if (!isTracking_) return;
  const std::span<Chunk> chunks = space_.chunks();
  for (Chunk& chunk : chunks) chunk.isToProtect = !chunk.isProtected && chunk.scannable;
  for (const std::uint32_t index : spared) chunks[index].isToProtect = false;

  bool intact = true;
  forEachLikeRun([](const Chunk& chunk) { return chunk.isToProtect; },
                 [&](Range range, Pages which) { intact = intact && tracker_.protect(range, which); });
  for (Chunk& chunk : chunks) chunk.isProtected |= chunk.isToProtect;
  if (!intact) stopTracking();
}

bool WrittenPages::mendSome() {
  const std::span<Chunk> chunks = space_.chunks();
  const auto split = std::ranges::find_if(chunks, &Chunk::isSplit);
  if (isTracking_ || split == chunks.end()) return false;
  split->isSplit = false;
  if (split->resident == allBits) platform::collapseToHugePages(space_.rangeOfChunks(space_.indexOf(*split)));
  return true;
}

} // namespace gleaner::heap
