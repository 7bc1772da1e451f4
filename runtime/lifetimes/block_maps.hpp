// A deque of bytes keeps them in blocks, and a pointer among them may lie across two. The deque's map has their order.
#pragma once

#include <array>

#include "lifetimes/late_marker.hpp"

namespace gleaner::lifetimes {

class BlockMaps {
public:
  explicit constexpr BlockMaps(const heap::Heap& heap) : space_(heap.space), sealed_(heap.sealed) {}

  // Needs the lifetimes' lock. Ignores an address at which no cell begins.
  void add(Address map, std::size_t blockBytes) {
    if (const auto cell = space_.cellAt(map); cell && cell->begin == map) blockBytes_[map] = blockBytes;
  }

  // The steps of a collection's last pause, in order.

  void offerJoints(LateMarker& marker) const {
    blockBytes_.forEach([&](Address map, std::size_t bytes) {
      const Range entries = space_.find(map).value_or(heap::Cell{}).range();
      for (Address at = entries.begin; at + wordSize < entries.end; at += wordSize)
        if (const Address first = heap::readWord(at), second = heap::readWord(at + wordSize);
            isBlock(first, bytes) && isBlock(second, bytes))
          offerJoint(marker, map, {heap::readWord(first + bytes - wordSize), heap::readWord(second)});
    });
  }

  void dropUnmarked() {
    if (blockBytes_.empty()) return;
    platform::Scratch<platform::AddressMap<std::size_t>> kept;
    blockBytes_.forEach([&](Address map, std::size_t bytes) {
      if (space_.isMarked(map) && !isFreed(space_, map)) kept[map] = bytes;
    });
    blockBytes_.swap(kept);
  }

private:
  bool isBlock(Address address, std::size_t bytes) const {
    const auto cell = space_.cellAt(address);
    return cell && cell->begin == address && cell->size >= bytes && !sealed_.contains(address) &&
           !sealed_.contains(address + bytes - 1);
  }

  void offerJoint(LateMarker& marker, Address map, std::array<Address, 2> words) const {
    for (std::size_t offset = 1; offset < wordSize; ++offset)
      marker.keepWith(heap::withoutTag(heap::readWord(addressOf(words.data()) + offset)), map);
  }

  const heap::Space& space_;
  const platform::RangeSet& sealed_;
  platform::AddressMap<std::size_t> blockBytes_;
};

} // namespace gleaner::lifetimes
