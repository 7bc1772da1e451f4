// Decides which blocks to allocate from next, and which to give back to the system. Guarded by the heap's lock.
//
// After each collection the chunks are ranked, emptiest first, and they are admitted in that order as they are needed.
// So new objects gather in few chunks, close together, and the other chunks stay write-protected.
#pragma once

#include <array>

#include "heap/chunks_ahead.hpp"
#include "heap/pools.hpp"
#include "heap/space.hpp"
#include "platform/page_vector.hpp"

namespace gleaner::heap {

class FreeBlocks {
public:
  // Longer runs may cross chunks, and are searched for by address.
  static constexpr std::size_t longestRunInChunk = blocksPerChunk / 2;

  constexpr FreeBlocks(Space& space, Pools& pools) : space_(space), pools_(pools) {}

  // These return the first of `count` free blocks, or 0. The first one looks only in the chunks admitted so far.
  BlockIndex findAdmitted(std::size_t count);
  BlockIndex findAnywhere(std::size_t count, std::size_t alignment);

  // Admits one more chunk, and lists its reusable spans in their pools. Fails when none is left.
  [[nodiscard]] bool admitChunk(bool mayGrow);

  void take(BlockIndex first, std::size_t count);
  void give(BlockIndex first, std::size_t count);

  // The pages of these taken blocks have gone back to the system.
  void noteDiscarded(BlockIndex first, std::size_t count);

  // After a sweep. The heap may grow to `footprint` bytes before it falls back on crowded chunks. It is `tight` if that
  // leaves too few free blocks for the next collection's worth of allocation.
  void rank(std::size_t footprint, bool tight);

  // A few survivors pin each block to its pool. So when free blocks are scarce, they go to pools that have no gaps.
  bool shouldFillGapsFirst() const { return isTight_ && nextRanked_ < ranked_.size(); }

  // The chunks that the next `bytes` will most likely come from.
  std::span<const std::uint32_t> nursery(std::size_t bytes) const;

  // Gives the pages of one chunk's free blocks back, unless `keep` bytes or fewer are resident. Returns whether it did.
  bool releaseSome(std::size_t keep);

  // The program has asked for a heap of this size, so that much may be used and stay resident.
  Relaxed<std::size_t> leastBytes;

  ChunksAhead ahead;

  std::size_t residentBytes() const { return residentBlocks_ * blockSize; }
  std::size_t footprint() const { return footprint_; }

private:
  void admit(std::uint32_t chunk);
  bool admitFreshChunk();
  std::optional<std::uint32_t> takeFreshChunk();
  void noteResident(Chunk& chunk, Bits blocks);
  void release(std::size_t index);

  Space& space_;
  Pools& pools_;
  platform::PageVector<std::uint32_t> ranked_, fresh_, admitted_;
  std::size_t nextRanked_ = 0;
  std::array<std::uint32_t, longestRunInChunk + 1> firstWithRun_{}; // For each length, an index into `admitted_`.
  std::size_t releaseCursor_ = 0; // Counts down over two passes through the chunks: see releaseSome.
  std::size_t footprint_ = 0;
  bool isTight_ = false;
  Relaxed<std::size_t> residentBlocks_;
};

// Calls visit(chunk, bits) for each chunk that a run of blocks is in.
template <class Visit> void forEachChunkPart(const Space& space, std::size_t first, std::size_t count, Visit visit) {
  for (const std::size_t end = first + count; first < end;) {
    const std::size_t length = std::min(end - first, blocksPerChunk - first % blocksPerChunk);
    visit(space.chunkOf(first), lowBits(length) << first % blocksPerChunk);
    first += length;
  }
}

} // namespace gleaner::heap
