#include "heap/heap.hpp"

#include <cstring>
#include <mutex>

namespace gleaner::heap {

bool Heap::initialise(std::size_t size) {
  if (!types.initialise()) return false;
  pools.initialise();
  for (; size >= 2 * chunkSize; size /= 2)
    if (space.reserve(roundDown(size, chunkSize))) return true;
  return false;
}

BlockIndex Heap::claimSpans(PoolId pool, std::size_t count) {
  BlockIndex first = 0;
  for (BlockIndex* link = &first; count > 0 && (*link = claimSpan(pool)); --count) {
    link = &space.extra(*link).next;
    *link = 0;
  }
  return first;
}

BlockIndex Heap::claimSpan(PoolId id) {
  Pool& pool = pools[id];
  const std::size_t cellSize = cellSizeOf(pool.sizeClass), blocks = spanBlocksOf(pool.sizeClass);
  // A few survivors pin each block to its pool, so one that can make do with its gaps must leave some for the others.
  const auto hasRoom = [&] { return hasRoomFor(blocks + (pool.hadGaps ? limit / 32 / blockSize : 0)); };
  do {
    if (const BlockIndex head = pool.first) {
      pool.first = space.extra(head).next;
      enter(head, space.vacantBytesIn(head));
      return head;
    }
    if (const BlockIndex head = hasRoom() && !freeBlocks.shouldFillGapsFirst() ? freeBlocks.findAdmitted(blocks) : 0) {
      format(head, blocks, id, pool.type, cellSize);
      return head;
    }
  } while (freeBlocks.admitChunk(hasRoom()));
  return 0;
}

BlockIndex Heap::claimLarge(const Type& type, std::size_t size, std::size_t alignment) {
  if (size > space.size() || alignment > space.size()) return 0;
  const std::size_t blocks = divideUp(size, blockSize);
  if (!hasRoomFor(blocks)) return 0;

  BlockIndex head = 0;
  if (blocks <= FreeBlocks::longestRunInChunk && alignment <= blockSize)
    while (!(head = freeBlocks.findAdmitted(blocks)) && freeBlocks.admitChunk(true)) {
    }
  if (!head) head = freeBlocks.findAnywhere(blocks, alignment);
  if (!head) return 0;
  format(head, blocks, noPool, type.id, 0);
  // If it did not fit where memory is already resident, that memory is of no use beside it. Some is spared, or a
  // growing vector would fault in every buffer anew.
  const std::size_t spareBytes = limit == 0 || limit > gib ? 32 * mib : 0;
  for (std::size_t chunks = blocks / blocksPerChunk;
       chunks > 0 && freeBlocks.releaseSome(freeBlocks.footprint() + spareBytes);)
    --chunks;
  return head;
}

void Heap::format(BlockIndex head, std::size_t blocks, PoolId pool, TypeId type, std::size_t cellSize) {
  freeBlocks.take(head, blocks);
  usedBytes_.add(blocks * blockSize);

  resetStates(head, blocks, cellSize);
  for (std::size_t distance = 0; distance < blocks; ++distance) {
    Block& block = space.block(head + distance);
    block.cellSize = static_cast<std::uint32_t>(cellSize);
    block.span = static_cast<std::int32_t>(distance == 0 ? blocks : -distance);
  }

  // Faults the table of marks in now, rather than in a pause.
  space.markOf(space.addressOfBlock(head)) = 0;

  Block& block = space.block(head);
  block.reciprocal = cellSize == 0 ? 0 : static_cast<std::uint32_t>(divideUp(std::size_t{1} << 32, cellSize));
  block.type = type;
  block.pool = pool;
  describe(head);
  space.extra(head).hasManual = false;
  space.extra(head).hasAdopted = false;
  space.extra(head).heldSweeps = 0;
  if (type == Types::manual) noteManual(head);
  if (labelsVacant && cellSize != 0 && type != Types::manual) {
    block.hasFreed = true;
    space.setStates(space.rangeOfBlocks(head, blocks), cellSize, CellState::freed);
  }
  block.cellCount.store(static_cast<std::uint16_t>(block.spanBytes() / block.cellBytes()), std::memory_order_release);
  enter(head, blocks * blockSize);
}

// The blocks' records are still those of their last spans.
void Heap::resetStates(BlockIndex head, std::size_t blocks, std::size_t cellSize) const {
  const Block& last = space.block(head);
  const bool isUnchanged = cellSize == last.cellSize && cellSize - 1 < abi::largestLaneCell && !last.hasFreed;
  if (!isUnchanged && cellSize != granule)
    space.setStates(space.rangeOfBlocks(head, blocks), cellSize == 0 ? blocks * blockSize : cellSize,
                    CellState::collected);
  for (std::size_t index = head; index < head + blocks; ++index) {
    Block& block = space.block(index);
    if (block.hasFreed && block.cellSize == granule)
      space.setStates(space.rangeOfBlocks(index, 1), granule, CellState::collected);
    block.hasFreed = false;
  }
}

void Heap::describe(BlockIndex head) const {
  Block& block = space.block(head);
  const bool variesByCell = block.type == Types::mixedTypes || block.type == Types::manual;
  const PointerMap* pointers = variesByCell ? nullptr : &types[block.type].pointers;
  const bool hasMask = pointers && !block.isLarge() && (pointers->isEmpty() || PointerMap::fitsOneWord(block.cellSize));
  block.pointerWords = hasMask ? pointers->wordsOf(block.cellSize) : 0;
  block.scan = !hasMask ? Scan::lookup : pointers->isUnaligned() ? Scan::sieve : Scan::words;
  if (!pointers || !pointers->isEmpty())
    forEachChunkPart(space, head, block.span, [](Chunk& chunk, Bits bits) { chunk.scannable |= bits; });
}

void Heap::widenTypes() {
  if (!types.widen()) return;
  for (BlockIndex head = 0; head < space.chunks().size() * blocksPerChunk; ++head)
    if (space.block(head).span > 0) describe(head);
  writtenPages.stopTracking(); // So that every marked object is scanned again.
}

void Heap::noteManual(BlockIndex head) const {
  space.extra(head).hasManual = true;
  forEachChunkPart(space, head, space.block(head).span, [](Chunk& chunk, Bits bits) {
    chunk.manual |= bits;
    chunk.scannable |= bits;
  });
}

void Heap::makeManual(const Cell& cell) {
  if (space.stateOf(cell) != CellState::collected) return;
  space.stateOf(cell) = CellState::manual;
  noteManual(cell.head);
  // A collection finds new manual cells only where it sees a write.
  if (!space.isMarked(cell)) writtenPages.open(space.chunkOf(space.blockAt(cell.begin)));
}

void Heap::noteWritten(Range range) {
  const std::scoped_lock guard(lock);
  const BlockIndex first = space.blockAt(range.begin);
  forEachChunkPart(space, first, space.blockAt(range.end - 1) + 1 - first,
                   [&](Chunk& chunk, Bits) { writtenPages.open(chunk); });
}

void Heap::enter(BlockIndex head, std::size_t vacantBytes) {
  const bool isManual = space.block(head).type == Types::manual;
  if (isManual) tally_.manualBytes += vacantBytes;
  if (usedBytes_ < grace && !isManual) {
    externalBytes_.subtract(vacantBytes);
    tally_.excusedBytes += vacantBytes;
  } else {
    claimedBytes_.add(vacantBytes);
  }
  forEachChunkPart(space, head, space.block(head).span, [&](Chunk& chunk, Bits) {
    chunk.unswept = true;
    writtenPages.open(chunk);
  });
}

void Heap::zeroLarge(BlockIndex head) const {
  const std::size_t end = head + space.block(head).span;
  for (std::size_t first = head; first < end;) {
    std::size_t last = first;
    while (last < end && space.extra(last).holdsOldBytes) ++last;
    std::memset(pointerTo(space.addressOfBlock(first)), 0, (last - first) * blockSize);
    first = last + 1;
  }
}

void Heap::retireLarge(BlockIndex head, std::size_t allowance) {
  Block& block = space.block(head);
  if (block.type == Types::discarded) return;
  if (retiredBytes_ + block.spanBytes() <= allowance) {
    retiredBytes_.add(block.spanBytes());
  } else if (platform::discard(space.rangeOfBlocks(head, block.span))) {
    block.type = Types::discarded;
    freeBlocks.noteDiscarded(head, block.span);
    usedBytes_.subtract(block.spanBytes());
  }
}

} // namespace gleaner::heap
