#include "heap/thread_cache.hpp"

namespace gleaner::heap {

bool ThreadCache::loadNextWord(const Space& space, PoolId pool) {
  Search& search = searches_[pool];
  do {
    if (search.nextCell >= search.cellCount) {
      if (!search.queued) return false;
      search.span = search.queued;
      search.queued = space.extra(search.span).next;
      search.nextCell = 0;
      search.cellCount = space.block(search.span).cellCount.load(std::memory_order_relaxed);
      // A cell that is freed from now on is not vacant.
      search.hasFreed = space.block(search.span).hasFreed;
    }
    const Bits marked = space.marks(space.settledSide(), search.span)[search.nextCell / bitsPerWord];
    search.vacant = ~marked & lowBits(search.cellCount - search.nextCell);
    search.wordBegin = space.addressOfBlock(search.span) + search.nextCell * lanes_[pool].cellSize;
    search.nextCell += bitsPerWord;
  } while (!search.vacant);
  return true;
}

// Carries a run that reached the end of its word on through the words that have no marks.
Address ThreadCache::extendRun(const Space& space, Search& search, Address end, std::size_t cellSize) {
  const Relaxed<Bits>* marks = space.marks(space.settledSide(), search.span);
  const std::size_t first = search.nextCell;
  std::size_t next = first;
  while (next < search.cellCount && marks[next / bitsPerWord] == 0) next += bitsPerWord;
  search.nextCell = static_cast<std::uint16_t>(next);
  return end + (std::min<std::size_t>(next, search.cellCount) - first) * cellSize;
}

Address ThreadCache::takeOneCell(const Space& space, PoolId pool) {
  Search& search = searches_[pool];
  if (!search.vacant && !loadNextWord(space, pool)) return 0;
  const std::size_t cellSize = lanes_[pool].cellSize;
  const Address cell = search.wordBegin + std::countr_zero(search.vacant) * cellSize;
  search.vacant &= search.vacant - 1;
  if (search.hasFreed) space.clearStates({cell, cell + cellSize}, cellSize);
  return cell;
}

bool ThreadCache::claimSpans(Heap& heap, PoolId pool) {
  // More takes the heap's lock less often, and leaves more unused at each collection.
  constexpr std::size_t mostBlocks = 8;
  Search& search = searches_[pool];
  const SizeClass sizeClass = heap.pools[pool].sizeClass;
  if (search.batch == 0) active_[activeCount_++] = pool;
  search.batch = static_cast<std::uint8_t>(
      std::clamp<std::size_t>(2 * std::size_t{search.batch}, 1, std::max<std::size_t>(mostBlocks / spanBlocksOf(sizeClass), 1)));
  lanes_[pool].cellSize = cellSizeOf(sizeClass);
  search.queued = heap.claimSpans(pool, search.batch);
  return search.queued != 0;
}

std::size_t ThreadCache::retire(const Space& space) {
  std::size_t unused = 0;
  for (const PoolId pool : std::span(active_).first(activeCount_)) {
    abi::Lane& lane = lanes_[pool];
    Search& search = searches_[pool];
    if (lane.cursor < lane.limit) unused += lane.limit - lane.cursor;
    for (BlockIndex span = search.queued; span; span = space.extra(span).next) unused += space.vacantBytesIn(span);
    lane.cursor = lane.limit = 0;
    search = {0, 0, 0, 0, 0, 0, search.warmth, 0, false};
  }
  activeCount_ = 0;
  return unused;
}

} // namespace gleaner::heap
