#include "heap/thread_cache.hpp"

#include <mutex>
#include <utility>

#include "platform/best_vectors.hpp"

namespace gleaner::heap {

struct ThreadCache::List {
  std::array<Address, longestList + platform::listSlack> cells;
  Address* end;
  List* nextSpare;
};

namespace {

// This search is all that a sweep does for the cells of a span.
Address* listVacant(const Space& space, const Block& head, Address first, std::size_t count, Address* out) {
  const platform::LabelledCells cells = space.marksOf(first, head.cellSize, count);
  const bool isEmpty = head.markedCells[space.settledEpoch().parity()] == 0;
  const platform::EitherByte taken{space.settledEpoch().value, space.markingEpoch().value};
  return platform::withVectors([=] [[gnu::always_inline]] (auto vectors) {
    if (!isEmpty) return vectors.template listCells<false>(cells, taken, out);
    Address cell = cells.first;
    for (Address& entry : std::span(out, cells.count)) entry = std::exchange(cell, cell + cells.size);
    return out + cells.count;
  });
}

} // namespace

Address ThreadCache::refill(const Space& space, PoolId pool, std::size_t most) {
  Claim& claim = claims_[pool];
  lanes_[pool] = Lanes::empty; // Even a search that finds nothing writes over the list.
  while (const BlockIndex head = claim.queued) {
    const Block& block = space.block(head);
    const std::size_t cellSize = block.cellSize, first = claim.nextCell;
    const std::size_t rest = block.cellCount.load(std::memory_order_relaxed) - first;
    // A cell that is freed from now on is not among the vacant ones.
    if (first == 0) claim.hasStaleStates = block.hasFreed;
    claim.nextCell = static_cast<std::uint16_t>(rest > most ? first + most : 0);
    if (rest <= most) claim.queued = space.extra(head).next;

    Address* const begin = claim.list->cells.data();
    Address* const end =
        listVacant(space, block, space.addressOfBlock(head) + first * cellSize, std::min(rest, most), begin);
    if (end == begin) continue;
    platform::wipeScratchRegisters(); // They would keep these cells' objects.
    if (claim.hasStaleStates)
      for (const Address cell : std::span(begin, end)) space.stateOf(cell, cellSize) = CellState::collected;
    endListAt(claim.list->end = end);
    lanes_[pool].next = begin + 1;
    return *begin;
  }
  return 0;
}

bool ThreadCache::claimSpans(Heap& heap, PoolId pool) {
  // More takes the heap's lock less often, and leaves more unused at each collection.
  constexpr std::size_t mostBlocks = 8;
  const std::scoped_lock guard(heap.lock);
  Claim& claim = claims_[pool];
  if (!claim.list) {
    claim.list =
        spare_ ? std::exchange(spare_, spare_->nextSpare) : static_cast<List*>(heap.arena.allocate(sizeof(List)));
    if (!claim.list) return false;
  }
  if (claim.batch == 0) active_[activeCount_++] = pool;
  const std::size_t mostSpans = std::max<std::size_t>(mostBlocks / spanBlocksOf(heap.pools[pool].sizeClass), 1);
  claim.batch = static_cast<std::uint8_t>(std::clamp<std::size_t>(2 * std::size_t{claim.batch}, 1, mostSpans));
  claim.queued = heap.claimSpans(pool, claim.batch);
  return claim.queued != 0;
}

ThreadCache::List* ThreadCache::giveUpLists() {
  for (const Claim& claim : claims_)
    if (claim.list) claim.list->nextSpare = std::exchange(spare_, claim.list);
  return spare_;
}

std::span<Address> ThreadCache::listed(PoolId pool) const {
  auto* next = static_cast<Address*>(const_cast<void*>(lanes_[pool].next));
  return {next, isEndOfList(next) ? next : claims_[pool].list->end};
}

void ThreadCache::forEachListed(FunctionRef<void(Address, bool)> visit) const {
  for (const PoolId pool : std::span(active_).first(activeCount_))
    for (const Address& cell : listed(pool)) visit(cell, &cell == lanes_[pool].next);
}

std::size_t ThreadCache::retire(const Space& space) {
  std::size_t unused = 0;
  for (const PoolId pool : std::span(active_).first(activeCount_)) {
    Claim& claim = claims_[pool];
    if (const std::span<Address> cells = listed(pool); !cells.empty()) {
      unused += cells.size() * space.spanAt(cells[0]).cellSize;
      endListAt(cells.data());
      endListAt(cells.data() + 1);
    }
    for (BlockIndex span = claim.queued; span; span = space.extra(span).next) {
      const std::size_t vacant = space.vacantBytesIn(span);
      unused += vacant - vacant * std::exchange(claim.nextCell, 0) / space.block(span).cellCount;
    }
    claim.queued = 0;
    claim.batch = 0;
  }
  activeCount_ = 0;
  return unused;
}

} // namespace gleaner::heap
