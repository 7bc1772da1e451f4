// Taking cells from a lane: the runtime's side of abi::Lane.
#pragma once

#include <array>

#include "heap/pools.hpp"

namespace gleaner::heap {

inline void endListAt(Address* entry) { *entry = addressOf(entry); }
inline bool isEndOfList(const Address* entry) { return *entry == addressOf(entry); }

struct Lanes : std::array<abi::Lane, poolCount> {
  constexpr Lanes() : array() { fill(empty); }

  static constexpr const void* endOfList = &endOfList;
  static constexpr abi::Lane empty{&endOfList};
};

// The inline path's twin. Returns 0 if the list is used up.
[[gnu::always_inline]] inline Address takeListed(abi::Lane& lane) {
  volatile abi::Lane& shared = lane;
  const auto* entry = static_cast<const Address*>(shared.next);
  Address cell = *static_cast<const volatile Address*>(entry);
  if (cell == addressOf(entry)) [[unlikely]]
    return 0;
  shared.next = entry + 1;
  __builtin_prefetch(pointerTo(cell + abi::prefetchDistance), 1);
  __builtin_assume(cell != 0);
  return cell;
}

} // namespace gleaner::heap
