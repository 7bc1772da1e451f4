#include "heap/heap.hpp"

#include <cstring>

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
  do {
    if (const BlockIndex head = pool.first) {
      pool.first = space.extra(head).next;
      enter(head, space.vacantBytesIn(head));
      return head;
    }
    if (const BlockIndex head =
            hasRoomFor(blocks) && !freeBlocks.shouldFillGapsFirst() ? freeBlocks.findAdmitted(blocks) : 0) {
      format(head, blocks, id, pool.type, cellSize);
      return head;
    }
  } while (freeBlocks.admitChunk(hasRoomFor(blocks)));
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
  const std::size_t spareBytes = limit == 0 ? 32 * mib : 0;
  for (std::size_t chunks = blocks / blocksPerChunk;
       chunks > 0 && freeBlocks.releaseSome(freeBlocks.footprint() + spareBytes);)
    --chunks;
  return head;
}

void Heap::format(BlockIndex head, std::size_t blocks, PoolId pool, TypeId type, std::size_t cellSize) {
  freeBlocks.take(head, blocks);
  usedBytes_.add(blocks * blockSize);
  const PointerMap* pointers = type == Types::mixedTypes ? nullptr : &types[type].pointers;
  forEachChunkPart(space, head, blocks, [&](Chunk& chunk, Bits bits) {
    if (!pointers || !pointers->isEmpty()) chunk.scannable |= bits;
    if (type == Types::manual) chunk.manual |= bits;
  });

  for (std::size_t distance = 0; distance < blocks; ++distance) {
    Block& block = space.block(head + distance);
    if (block.hasFreed)
      space.clearStates(space.rangeOfBlocks(head + distance, 1), block.isLarge() ? blockSize : block.cellSize.get());
    block.hasFreed = false;
    block.cellSize = static_cast<std::uint32_t>(cellSize);
    block.span = static_cast<std::int32_t>(distance == 0 ? blocks : -distance);
  }

  // Faults the table of marks in now, rather than in a pause.
  space.markOf(space.addressOfBlock(head)) = 0;

  Block& block = space.block(head);
  const bool isPlain = cellSize != 0 && pointers && pointers->fitsOneWord(cellSize);
  block.reciprocal = cellSize == 0 ? 0 : static_cast<std::uint32_t>(divideUp(std::size_t{1} << 32, cellSize));
  block.pointerWords = isPlain ? pointers->wordsOf(cellSize) : 0;
  block.needsLookup = !isPlain;
  block.type = type;
  block.pool = pool;
  block.cellCount.store(static_cast<std::uint16_t>(block.spanBytes() / block.cellBytes()), std::memory_order_release);
  enter(head, blocks * blockSize);
}

void Heap::enter(BlockIndex head, std::size_t vacantBytes) {
  claimedBytes_.add(vacantBytes);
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

void Heap::retireLarge(BlockIndex head) {
  // Pages that stay are reused after the next collection without a fault each.
  constexpr std::size_t allowance = 16 * mib;
  Block& block = space.block(head);
  if (block.type == Types::discarded) return;
  if (retiredBytes_ + block.spanBytes() <= allowance) {
    retiredBytes_ += block.spanBytes();
  } else if (platform::discard(space.rangeOfBlocks(head, block.span))) {
    block.type = Types::discarded;
    freeBlocks.noteDiscarded(head, block.span);
    usedBytes_.subtract(block.spanBytes());
  }
}

} // namespace gleaner::heap
