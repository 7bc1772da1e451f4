#include "heap/thread_cache.hpp"

#include <mutex>
#include <utility>

#include "platform/cpu.hpp"

namespace gleaner::heap {
namespace {

using Granules = std::uint16_t;

// Lists where a span's cells change from vacant to taken or back, counting from a vacant start. Returns the end of
// the list, and may write a little past it.
Granules* findChanges(const Space& space, Address begin, std::size_t cellGranules, std::size_t endGranule,
                      Granules* out) {
  const Epoch settled = space.settledEpoch(), marking = space.markingEpoch();
  const std::size_t wordShift = cellGranules / bitsPerWord, bitShift = cellGranules % bitsPerWord;
  std::array<Bits, longestSpan * granulesPerBlock / bitsPerWord> starts;
  Bits carry = 0;
  for (std::size_t word = 0, first = 0; first < endGranule; ++word, first += bitsPerWord) {
    // A change is where a taken cell starts or ends, but not both.
    starts[word] = platform::findBytes(&space.markOf(begin + first * granule), settled.value, marking.value);
    const Bits earlier = word >= wordShift ? starts[word - wordShift] : 0;
    const Bits ends = earlier << bitShift | std::exchange(carry, earlier >> 1 >> (bitsPerWord - 1 - bitShift));
    Bits changes = (starts[word] ^ ends) & lowBits(endGranule - first);

    // In groups, because the exact number is too unpredictable to branch on.
    Granules* const end = out + std::popcount(changes);
    for (constexpr int group = 8; out < end;)
      for (int index = 0; index < group; ++index, changes &= changes - 1)
        *out++ = static_cast<Granules>(first + std::countr_zero(changes | bitAt(bitsPerWord - 1)));
    out = end;
  }
  return out;
}

// This search is all that a sweep does for the cells of a span. Returns the first run, or 0.
Address linkRuns(const Space& space, BlockIndex head) {
  const Block& block = space.block(head);
  const Address begin = space.addressOfBlock(head);
  const std::uint32_t cellSize = block.cellSize;
  const std::size_t endGranule = block.cellCount.load(std::memory_order_relaxed) * cellSize / granule;

  // The begin and end of each run, in turn.
  std::array<Granules, granulesPerBlock + bitsPerWord> bounds;
  bounds[0] = 0;
  Granules* end = &bounds[1];
  if (block.markedCells[space.settledEpoch().parity()] > 0)
    end = findChanges(space, begin, cellSize / granule, endGranule, end);
  *end++ = static_cast<Granules>(endGranule);
  const std::size_t first = bounds[1] == 0 ? 1 : 0, count = (end - bounds.data()) / 2;

  // A cell that is freed from now on is not among the vacant ones.
  const bool hasStaleStates = block.hasFreed;
  for (std::size_t index = first; index < count; ++index) {
    const std::uint32_t from = bounds[2 * index] * granule, to = bounds[2 * index + 1] * granule;
    const std::uint32_t next = index + 1 < count ? bounds[2 * index + 2] * granule : from;
    *pointerTo<Run>(begin + from) = {to - from, cellSize, next - from};
    if (hasStaleStates) space.setStates({begin + from, begin + to}, cellSize, CellState::collected);
  }
  return first < count ? begin + bounds[2 * first] * granule : 0;
}

} // namespace

Address ThreadCache::startNextSpan(const Heap& heap, PoolId pool) {
  abi::Lane& lane = lanes_[pool];
  BlockIndex& queued = claims_[pool].queued;
  while (!lane.nextRun && queued)
    lane.nextRun = linkRuns(heap.space, std::exchange(queued, heap.space.extra(queued).next));
  return startNextRun(lane);
}

Address ThreadCache::takeOneCell(const Heap& heap, PoolId pool) {
  abi::Lane& lane = lanes_[pool];
  Address& withheld = claims_[pool].withheldRun;
  lane.nextRun = withheld;
  const Address cell = startNextSpan(heap, pool);
  const abi::Lane rest = std::exchange(lane, {});
  withheld = rest.nextRun;
  if (cell && rest.cursor < rest.limit) {
    withheld = rest.cursor;
    *pointerTo<Run>(withheld) = {static_cast<std::uint32_t>(rest.limit - withheld),
                                 static_cast<std::uint32_t>(withheld - cell),
                                 static_cast<std::uint32_t>(rest.nextRun ? rest.nextRun - withheld : 0)};
  }
  return cell;
}

bool ThreadCache::claimSpans(Heap& heap, PoolId pool) {
  // More takes the heap's lock less often, and leaves more unused at each collection.
  constexpr std::size_t mostBlocks = 8;
  const std::scoped_lock guard(heap.lock);
  Claim& claim = claims_[pool];
  if (claim.batch == 0) active_[activeCount_++] = pool;
  const std::size_t mostSpans = std::max<std::size_t>(mostBlocks / spanBlocksOf(heap.pools[pool].sizeClass), 1);
  claim.batch = static_cast<std::uint8_t>(std::clamp<std::size_t>(2 * std::size_t{claim.batch}, 1, mostSpans));
  claim.queued = heap.claimSpans(pool, claim.batch);
  return claim.queued != 0;
}

void ThreadCache::forEachUnusedRun(FunctionRef<void(Range, bool)> visit) const {
  for (const PoolId pool : std::span(active_).first(activeCount_)) {
    abi::Lane lane = lanes_[pool];
    if (lane.cursor < lane.limit) visit({lane.cursor, lane.limit}, true);
    if (claims_[pool].withheldRun) lane.nextRun = claims_[pool].withheldRun;
    while (const Address begin = startNextRun(lane)) visit({begin, lane.limit}, false);
  }
}

std::size_t ThreadCache::retire(const Space& space) {
  std::size_t unused = 0;
  for (const PoolId pool : std::span(active_).first(activeCount_)) {
    const abi::Lane lane = std::exchange(lanes_[pool], {});
    Claim& claim = claims_[pool];
    if (lane.cursor < lane.limit) unused += lane.limit - lane.cursor;
    if (lane.nextRun) unused += space.vacantBytesIn(space.headOf(space.blockAt(lane.nextRun))) / 2;
    for (BlockIndex span = claim.queued; span; span = space.extra(span).next) unused += space.vacantBytesIn(span);
    claim = {0, claim.warmth, 0, 0};
  }
  activeCount_ = 0;
  return unused;
}

} // namespace gleaner::heap
