// The runtime's record of each descriptor. It is a copy, so it outlives the library that it came from.
#pragma once

#include <array>
#include <atomic>
#include <string_view>

#include "heap/block.hpp"
#include "heap/pointer_map.hpp"

namespace gleaner::heap {

struct Type {
  TypeId id = 0;
  bool endPointer = false; // A pointer just past the object must land in its cell.
  bool arrayOperator = false, nothrow = false;
  std::size_t elementSize = 1;
  PointerMap pointers;

  // For each small size class: the type's own pool or 0, and the granules that it took from the shared pool so far.
  std::array<std::atomic<PoolId>, laneClassCount> ownPool{};
  std::array<Relaxed<std::uint16_t>, laneClassCount> heat{};

  std::string_view descriptor;
  Type* nextInBucket = nullptr;
};

class Types {
public:
  // Blocks with no descriptor: collected, manual, and the husk of a freed block whose pages have gone back.
  static constexpr TypeId untyped = 0, manual = 1, discarded = 2;
  static constexpr TypeId mixedTypes = UINT16_MAX;

  constexpr Types() = default;

  [[nodiscard]] bool initialise();

  Type& operator[](TypeId id) const { return *byId_[id].load(std::memory_order_acquire); }

  // Equal descriptors give one type. Returns null if memory runs out. Needs the heap's lock.
  Type* intern(std::string_view text);

private:
  Type* add(PointerMap pointers);

  static constexpr std::size_t bucketCount = 1024;

  platform::Arena arena_;
  std::atomic<Type*>* byId_ = nullptr;
  Type** buckets_ = nullptr;
  std::size_t count_ = 0;
};

} // namespace gleaner::heap
