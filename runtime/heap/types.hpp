// The runtime's record of each descriptor. It is a copy, so it outlives the library that it came from.
#pragma once

#include <array>
#include <atomic>
#include <span>
#include <string_view>

#include "heap/block.hpp"
#include "heap/pointer_map.hpp"
#include "heap/program_flows.hpp"

namespace gleaner::heap {

struct Type {
  TypeId id = 0;
  bool endPointer = false;    // A pointer just past the object must land in its cell.
  bool isOfContainer = false; // Once it is freed, it keeps nothing alive.
  std::size_t elementSize = 1, cookie = 0;
  PointerMap pointers;               // Changes only in a pause.
  std::size_t widenedSteps = 0;      // Those that it includes.
  std::span<const abi::Slot> traced; // In one element.

  // For each small size class: the type's own pool or 0, and the bytes that it took from the shared pool so far.
  std::array<std::atomic<PoolId>, laneClassCount> ownPool{};
  std::array<Relaxed<std::uint32_t>, laneClassCount> heat{};
  // The same pools, unless each allocation has to be recorded.
  std::array<std::atomic<PoolId>, laneClassCount> quickPool{};

  std::string_view descriptor;

  bool needsZeroing() const { return !pointers.isEmpty() || !traced.empty(); }
  std::string_view name() const { return parseDescriptor(descriptor).typeName(); }

  // Where an offset in a cell falls in its element.
  std::size_t offsetInElement(std::size_t offset) const {
    return (offset + elementSize - cookie % elementSize) % elementSize;
  }
  abi::Field fieldAt(std::size_t offset) const { return parseDescriptor(descriptor).fieldAt(offsetInElement(offset)); }

  Type* nextInBucket = nullptr;
};

class Types {
public:
  // Blocks with no descriptor: collected, manual, the husk of a freed block whose pages have gone back, the cell
  // behind a weak reference, and one that the program says has no pointers.
  static constexpr TypeId untyped = 0, manual = 1, discarded = 2, weak = 3, untraced = 4;
  static constexpr std::size_t builtInCount = 5;
  static constexpr TypeId mixedTypes = UINT16_MAX;

  constexpr Types() = default;

  [[nodiscard]] bool initialise();

  Type& operator[](TypeId id) const { return *byId_[id].load(std::memory_order_acquire); }

  std::size_t count() const { return count_; }

  // Equal descriptors give one type. Returns null if memory runs out. Needs the heap's lock.
  Type* intern(std::string_view text);

  ProgramFlows flows;
  Relaxed<bool> hasAllFlows; // Of the code that may use collected blocks.

  // Whether a word with a tag in such an object is more likely to be data than a pointer: see Sieve::isChance.
  bool doubtsTagsIn(const Type& type) const {
    return doubtsTags_ && (type.pointers.isUnaligned() || type.widenedSteps > 0);
  }

  // For a pause, with no marker at work: brings the types up to date with the flows. Returns whether any changed.
  bool widen();

private:
  std::size_t countWidened(const abi::Descriptor& descriptor) const;
  bool expand(Type& type, const abi::Descriptor& descriptor);
  Type* add(std::string_view text);
  bool listTraced(Type& type, const abi::Descriptor& descriptor);

  static constexpr std::size_t bucketCount = 1024;

  platform::Arena arena_;
  std::atomic<Type*>* byId_ = nullptr;
  Type** buckets_ = nullptr;
  std::size_t count_ = 0, solutionsApplied_ = 0;
  bool doubtsTags_ = false; // Changes only in a pause.
};

} // namespace gleaner::heap
