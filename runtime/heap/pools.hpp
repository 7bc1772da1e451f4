// A pool is the spans of one size class that may take the same objects. Each thread has a lane for each pool.
#pragma once

#include <array>

#include "heap/types.hpp"

namespace gleaner::heap {

// Each class has a shared pool, in which a note gives each cell's type, and a manual one. A type that is allocated
// often gets a pool of its own while they last, and with it the inline path. Those of untyped blocks have fixed places,
// so that malloc finds its lane without a lookup. Each pool costs every thread 32 bytes, and 2 KB once that uses it.
inline constexpr PoolId firstOwnPool = 2 * classCount + laneClassCount;
inline constexpr PoolId poolCount = firstOwnPool + 256;
inline constexpr PoolId noPool = UINT16_MAX;

constexpr PoolId sharedPool(SizeClass sizeClass) { return static_cast<PoolId>(sizeClass); }
constexpr PoolId manualPool(SizeClass sizeClass) { return static_cast<PoolId>(classCount + sizeClass); }
constexpr PoolId untypedPool(SizeClass sizeClass) { return static_cast<PoolId>(2 * classCount + sizeClass); }

// Collected cells use every second of the larger classes. Their survivors are scattered, and more pools would leave
// more gaps to search.
inline SizeClass classFor(const Type& type, std::size_t size) {
  return classOf(size) | (size > abi::largestLaneCell && type.id != Types::manual ? 1 : 0);
}

struct Pool {
  TypeId type = 0;
  std::uint8_t sizeClass = 0;
  bool hadGaps = false;           // Since the last sweep.
  BlockIndex first = 0, last = 0; // The spans that have vacant cells and that no thread has claimed.
};

// Guarded by the heap's lock.
class Pools {
public:
  void initialise() {
    for (SizeClass sizeClass = 0; sizeClass < classCount; ++sizeClass) {
      pools_[sharedPool(sizeClass)] = {Types::mixedTypes, static_cast<std::uint8_t>(sizeClass)};
      pools_[manualPool(sizeClass)] = {Types::manual, static_cast<std::uint8_t>(sizeClass)};
    }
    count_ = firstOwnPool;
  }

  Pool& operator[](PoolId id) { return pools_[id]; }
  bool hasSpareFor(const Type& type) const { return count_ < poolCount || type.id == Types::untyped; }

  // The price rises as they run out, so that the last are left for a large program's busiest types.
  std::size_t bytesToEarnOne() const { return 32 * kib << (count_ - firstOwnPool) / 32; }

  void giveOwnPool(Type& type, SizeClass sizeClass) {
    if (type.ownPool[sizeClass] != 0 || !hasSpareFor(type)) return;
    const PoolId id = type.id == Types::untyped ? untypedPool(sizeClass) : count_.get();
    pools_[id] = {type.id, static_cast<std::uint8_t>(sizeClass)};
    type.ownPool[sizeClass] = id;
    if (type.traced.empty()) type.quickPool[sizeClass] = id;
    if (id == count_) count_.add(1);
  }

  void clearLists() {
    for (PoolId id = 0; id < count_; ++id) pools_[id] = {pools_[id].type, pools_[id].sizeClass};
  }

private:
  std::array<Pool, poolCount> pools_{};
  Relaxed<PoolId> count_;
};

} // namespace gleaner::heap
