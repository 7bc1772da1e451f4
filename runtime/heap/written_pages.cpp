#include "heap/written_pages.hpp"

namespace gleaner::heap {

template <class Select, class Visit> void WrittenPages::forEachRun(Select select, Visit visit) {
  const std::span<Chunk> chunks = space_.chunks();
  for (std::size_t first = 0; first < chunks.size();) {
    std::size_t end = first;
    while (end < chunks.size() && select(chunks[end])) ++end;
    if (end > first) visit(first, end - first);
    first = end + 1;
  }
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

std::size_t WrittenPages::takeWritten(FunctionRef<void(Range)> visit) {
  std::size_t pages = 0;
  bool intact = true;
  const auto visitFaulted = [&](Range range) {
    // Whole huge pages were first touched, not faulted in one by one.
    if (range.begin % chunkSize != 0 || range.end % chunkSize != 0) pages += range.size() / platform::pageSize;
    if (range.size() < chunkSize) space_.chunkOf(space_.blockAt(range.begin)).isSplit = true;
    visit(range);
  };
  forEachRun([](const Chunk& chunk) { return chunk.isProtected && chunk.scannable; },
             [&](std::size_t first, std::size_t count) {
               intact = intact && tracker_.takeWritten(space_.rangeOfChunks(first, count), visitFaulted);
             });
  if (!intact) stopTracking();
  forEachRun([](const Chunk& chunk) { return !chunk.isProtected; },
             [&](std::size_t first, std::size_t count) { visit(space_.rangeOfChunks(first, count)); });
  return pages;
}

void WrittenPages::protect(std::span<const std::uint32_t> spared) {
  if (!isTracking_) return;
  const std::span<Chunk> chunks = space_.chunks();
  for (Chunk& chunk : chunks) chunk.isToProtect = !chunk.isProtected && chunk.scannable;
  for (const std::uint32_t index : spared) chunks[index].isToProtect = false;

  // Only a large object can leave a whole chunk untouched.
  const auto mayBeUntouched = [&](const Chunk& chunk) {
    const auto first = static_cast<BlockIndex>(space_.indexOf(chunk) * blocksPerChunk);
    return !chunk.isSplit && space_.block(space_.headOf(first)).spanBytes() >= chunkSize;
  };
  bool intact = true;
  for (const bool untouched : {false, true})
    forEachRun([&](const Chunk& chunk) { return chunk.isToProtect && mayBeUntouched(chunk) == untouched; },
               [&](std::size_t first, std::size_t count) {
                 const Range range = space_.rangeOfChunks(first, count);
                 intact = intact && (untouched ? tracker_.protectPresent(range) : tracker_.protect(range));
                 for (Chunk& chunk : chunks.subspan(first, count)) chunk.isProtected = true;
               });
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
