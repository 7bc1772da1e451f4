#include "heap/sieve.hpp"

#include <array>

namespace gleaner::heap {
namespace {

// Counts the pairs of equal bytes around an address, within its page. Ciphertext has about 500, and compressed data
// seldom more than the limit. Base64 has about as many as that, and prose or structures with zeroes far more.
bool isAmidNoise(Address at) {
  constexpr std::size_t window = 512, mostPairs = 2000;
  const Address page = roundDown(at, platform::pageSize);
  const Address begin = std::clamp(at - window / 2, page, page + platform::pageSize - window);
  std::array<std::uint16_t, 256> counts{};
  std::size_t pairs = 0;
  for (Address byte = begin; byte < begin + window; ++byte) pairs += counts[readWord<std::uint8_t>(byte)]++;
  return pairs <= mostPairs;
}

} // namespace

bool Sieve::isChance(const Space& space, Address at) {
  constexpr std::size_t nearStart = 4 * kib;
  const Address word = readWord(at), address = withoutTag(word);
  if (address == word) return false;
  // A look at the tables for the unused addresses, which are nearly all, would miss the cache.
  if (address - space.base() >= space.chunks().size() * chunkSize) return true;
  const auto cell = space.find(address);
  return !cell || (address - cell->begin >= nearStart && isAmidNoise(at));
}

} // namespace gleaner::heap
