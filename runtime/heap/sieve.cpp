#include "heap/sieve.hpp"

namespace gleaner::heap {

bool Sieve::isChance(const Space& space, Address word) {
  constexpr std::size_t nearStart = 4 * kib;
  const Address address = withoutTag(word);
  if (address == word) return false;
  // A look at the tables for the unused addresses, which are nearly all, would miss the cache.
  if (address - space.base() >= space.chunks().size() * chunkSize) return true;
  const auto cell = space.find(address);
  return !cell || address - cell->begin >= nearStart;
}

} // namespace gleaner::heap
