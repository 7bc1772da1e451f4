// The heap's units. A chunk is 64 blocks. A span is one or more blocks, and holds cells of one size class or one
// large object.
#pragma once

#include <bit>

#include "base/address.hpp"
#include "base/bits.hpp"
#include "gleaner/abi/entry_points.hpp"
#include "platform/memory.hpp"

namespace gleaner::heap {

using abi::granule;

// Smaller blocks mean more refills; larger ones strand more memory in each thread and each type.
inline constexpr std::size_t blockSize = 32 * kib;
inline constexpr std::size_t chunkSize = platform::hugePageSize;
inline constexpr std::size_t blocksPerChunk = chunkSize / blockSize;
inline constexpr std::size_t granulesPerBlock = blockSize / granule;
static_assert(blocksPerChunk == bitsPerWord, "a chunk describes its blocks with one word of bits");

// An object this large may be mostly untouched, as the reserve of a vector is, and the kernel is asked where.
inline constexpr std::size_t leastSparse = 32 * mib;

using SizeClass = std::size_t;

// First comes a class for each multiple of the granule, and then eight for each doubling.
inline constexpr SizeClass laneClassCount = abi::largestLaneCell / granule;
inline constexpr std::size_t classesPerDoubling = 8;
inline constexpr std::size_t largestCell = 128 * kib;
inline constexpr SizeClass classCount = 96;

// For 0 < size <= largestCell.
constexpr SizeClass classOf(std::size_t size) {
  const std::size_t last = size - 1;
  if (last < abi::largestLaneCell) return last / granule;
  const auto doublings = static_cast<std::size_t>(std::bit_width(last / abi::largestLaneCell)) - 1;
  const std::size_t step = (last >> doublings) / (abi::largestLaneCell / classesPerDoubling) - classesPerDoubling;
  return laneClassCount + doublings * classesPerDoubling + step;
}

constexpr std::size_t cellSizeOf(SizeClass sizeClass) {
  if (sizeClass < laneClassCount) return (sizeClass + 1) * granule;
  const std::size_t coarse = sizeClass - laneClassCount;
  const std::size_t step = abi::largestLaneCell / classesPerDoubling << coarse / classesPerDoubling;
  return step * (classesPerDoubling + 1 + coarse % classesPerDoubling);
}

// The shortest span that wastes at most an eighth of itself.
constexpr std::size_t spanBlocksOf(SizeClass sizeClass) {
  std::size_t blocks = 1;
  while (blocks * blockSize % cellSizeOf(sizeClass) > blocks * blockSize / 8) ++blocks;
  return blocks;
}

inline constexpr std::size_t longestSpan = [] {
  std::size_t blocks = 0;
  for (SizeClass sizeClass = 0; sizeClass < classCount; ++sizeClass) blocks = std::max(blocks, spanBlocksOf(sizeClass));
  return blocks;
}();

static_assert(classOf(largestCell) == classCount - 1 && cellSizeOf(classCount - 1) == largestCell);

} // namespace gleaner::heap
