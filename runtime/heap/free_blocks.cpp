#include "heap/free_blocks.hpp"

#include <numeric>

namespace gleaner::heap {
namespace {

// In a fuller chunk, new objects are far apart and a young collection has many old objects to scan again.
bool isRoomy(const Chunk& chunk) { return chunk.vacantBytes() >= chunkSize / 4 * 3; }

} // namespace

BlockIndex FreeBlocks::findAdmitted(std::size_t count) {
  for (std::uint32_t& next = firstWithRun_[count]; next < admitted_.size(); ++next)
    if (const Bits starts = runStarts(space_.chunks()[admitted_[next]].free, count))
      return static_cast<BlockIndex>(admitted_[next] * blocksPerChunk + std::countr_zero(starts));
  return 0;
}

BlockIndex FreeBlocks::findAnywhere(std::size_t count, std::size_t alignment) {
  const auto alignedFrom = [&](std::size_t block) {
    return (roundUp(space_.addressOfBlock(block), std::max(alignment, blockSize)) - space_.base()) / blockSize;
  };
  std::size_t runBegin = 0, runEnd = 0;
  const std::size_t chunkCount = space_.chunks().size();
  for (std::size_t chunk = 0; chunk < chunkCount; ++chunk)
    for (Bits free = space_.chunks()[chunk].free; free;) {
      const BitRun run = takeLowestRun(free);
      if (chunk * blocksPerChunk + run.begin != runEnd) runBegin = chunk * blocksPerChunk + run.begin;
      runEnd = chunk * blocksPerChunk + run.end;
      if (alignedFrom(runBegin) + count <= runEnd) return static_cast<BlockIndex>(alignedFrom(runBegin));
    }

  const std::size_t end = chunkCount * blocksPerChunk;
  const std::size_t first = alignedFrom(std::max<std::size_t>(runEnd == end ? runBegin : end, 1));
  const std::size_t newChunks = divideUp(first + count - end, blocksPerChunk);
  if (!space_.grow(newChunks)) return 0;
  fresh_.push(static_cast<std::uint32_t>(chunkCount + newChunks - 1)); // For the blocks that are left over.
  return static_cast<BlockIndex>(first);
}

bool FreeBlocks::admitChunk(bool mayGrow) {
  if (nextRanked_ == ranked_.size()) return mayGrow && admitFreshChunk();
  const bool hasSlack = mayGrow && !isTight_ && residentBytes() + chunkSize <= footprint_;
  if (hasSlack && !isRoomy(space_.chunks()[ranked_[nextRanked_]]) && admitFreshChunk()) return true;
  admit(ranked_[nextRanked_++]);
  return true;
}

std::optional<std::uint32_t> FreeBlocks::takeFreshChunk() {
  if (fresh_.empty() && !space_.grow(1)) return {};
  return fresh_.empty() ? static_cast<std::uint32_t>(space_.chunks().size() - 1) : fresh_.pop();
}

bool FreeBlocks::admitFreshChunk() {
  std::optional<std::uint32_t> chunk = ahead.take();
  if (!chunk) chunk = takeFreshChunk();
  if (!chunk) return false;
  admit(*chunk);
  // Only as far as the heap is due to grow anyway.
  while (!ahead.isFull() && residentBytes() + (ahead.count() + 2) * chunkSize <= footprint_ &&
         (chunk = takeFreshChunk()))
    ahead.want(*chunk);
  return true;
}

void FreeBlocks::noteResident(Chunk& chunk, Bits blocks) {
  residentBlocks_.add(std::popcount(blocks & ~chunk.resident));
  chunk.resident |= blocks;
}

void FreeBlocks::admit(std::uint32_t chunk) {
  admitted_.push(chunk);
  forEachBit(space_.chunks()[chunk].reusable, [&](std::size_t bit) {
    const auto head = static_cast<BlockIndex>(chunk * blocksPerChunk + bit);
    Pool& pool = pools_[space_.block(head).pool];
    space_.extra(head).next = 0;
    (pool.first ? space_.extra(pool.last).next : pool.first) = head;
    pool.last = head;
    pool.hadGaps = true;
  });
}

void FreeBlocks::take(BlockIndex first, std::size_t count) {
  for (std::size_t block = first; block < first + count; ++block)
    space_.extra(block).holdsOldBytes = (space_.chunkOf(block).resident & bitAt(block)) != 0;
  forEachChunkPart(space_, first, count, [&](Chunk& chunk, Bits blocks) {
    noteResident(chunk, blocks);
    chunk.free &= ~blocks;
  });
}

void FreeBlocks::give(BlockIndex first, std::size_t count) {
  forEachChunkPart(space_, first, count, [](Chunk& chunk, Bits blocks) {
    chunk.free |= blocks;
    chunk.scannable &= ~blocks;
    chunk.manual &= ~blocks;
  });
}

void FreeBlocks::noteDiscarded(BlockIndex first, std::size_t count) {
  forEachChunkPart(space_, first, count, [&](Chunk& chunk, Bits blocks) {
    residentBlocks_.subtract(std::popcount(blocks & chunk.resident));
    chunk.resident &= ~blocks;
    chunk.scannable &= ~blocks;
    chunk.manual &= ~blocks;
  });
}

void FreeBlocks::rank(std::size_t footprint, bool tight) {
  isTight_ = tight && footprint >= leastBytes;
  footprint_ = std::max<std::size_t>(footprint, leastBytes);
  pools_.clearLists();
  ranked_.clear();
  fresh_.clear();
  admitted_.clear();
  nextRanked_ = 0;
  firstWithRun_ = {};
  const std::span<Chunk> chunks = space_.chunks();
  releaseCursor_ = 2 * chunks.size();
  ahead.clear([&](std::uint32_t index) { noteResident(chunks[index], chunks[index].free); });

  // A counting sort with coarse grades, so that chunks keep their order from one collection to the next.
  constexpr std::size_t gradeCount = 16;
  const auto gradeOf = [](const Chunk& chunk) { return (chunkSize - chunk.vacantBytes()) * gradeCount / chunkSize; };
  const auto isFresh = [](const Chunk& chunk) { return chunk.free == allBits && chunk.resident == 0; };
  const auto isRanked = [&](const Chunk& chunk) { return chunk.vacantBytes() > 0 && !isFresh(chunk); };
  std::array<std::size_t, gradeCount + 1> next{};
  for (const Chunk& chunk : chunks)
    if (isRanked(chunk)) ++next[gradeOf(chunk) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  ranked_.makeRoomFor(next.back());
  ranked_.setEnd(ranked_.begin() + next.back());
  for (std::uint32_t index = 0; index < chunks.size(); ++index)
    if (isRanked(chunks[index])) ranked_[next[gradeOf(chunks[index])]++] = index;
  for (auto index = static_cast<std::uint32_t>(chunks.size()); index-- > 0;)
    if (isFresh(chunks[index])) fresh_.push(index);
}

std::span<const std::uint32_t> FreeBlocks::nursery(std::size_t bytes) const {
  std::size_t count = 0;
  for (std::size_t found = 0; found < bytes && count < ranked_.size(); ++count) {
    const Chunk& chunk = space_.chunks()[ranked_[count]];
    if (!isRoomy(chunk) && residentBytes() + chunkSize <= footprint_) break;
    found += chunk.vacantBytes();
  }
  return {ranked_.begin(), count};
}

// Whole chunks go first, because releasing part of one breaks up its huge page.
bool FreeBlocks::releaseSome(std::size_t keep) {
  const std::span<Chunk> chunks = space_.chunks();
  if (releaseCursor_ == 0) releaseCursor_ = 2 * chunks.size();
  while (residentBytes() > std::max<std::size_t>(keep, leastBytes) && releaseCursor_ > 0) {
    const std::size_t index = --releaseCursor_ % chunks.size();
    const bool wholeOnly = releaseCursor_ >= chunks.size();
    if ((chunks[index].free & chunks[index].resident) == 0 || (wholeOnly && chunks[index].free != allBits)) continue;
    release(index);
    return releaseCursor_ > 0;
  }
  return false;
}

void FreeBlocks::release(std::size_t index) {
  Chunk& chunk = space_.chunks()[index];
  if (chunk.free == allBits) {
    chunk.isSplit = false;
    space_.discardNotes(index);
  }
  for (Bits free = chunk.free; free;) {
    const BitRun run = takeLowestRun(free);
    const auto first = static_cast<BlockIndex>(index * blocksPerChunk + run.begin);
    if (platform::discard(space_.rangeOfBlocks(first, run.end - run.begin))) noteDiscarded(first, run.end - run.begin);
  }
}

} // namespace gleaner::heap
