#pragma once

#include "heap/space.hpp"
#include "platform/page_vector.hpp"

namespace gleaner::inspect {

// A set of cells that numbers them by address, in a hundredth of the heap's size.
class CellSet {
public:
  explicit CellSet(const heap::Space& space) : space_(space) {
    groups_.resize(space.chunks().size() * heap::chunkSize / heap::granule / bitsPerWord);
  }

  bool contains(Address cell) const { return groupOf(cell).cells & bitAt(granuleOf(cell)); }

  // Returns whether it is new.
  bool insert(Address cell) {
    if (contains(cell)) return false;
    groupOf(cell).cells |= bitAt(granuleOf(cell));
    return true;
  }

  // Call after the last insert, and before indexOf. Returns the number of cells.
  std::size_t number() {
    std::size_t count = 0;
    for (Group& group : groups_) group.before = std::exchange(count, count + std::popcount(group.cells));
    return count;
  }

  std::size_t indexOf(Address cell) const {
    return groupOf(cell).before + std::popcount(groupOf(cell).cells & (bitAt(granuleOf(cell)) - 1));
  }

  template <class Visit> void forEach(Visit visit) const {
    for (std::size_t index = 0; index < groups_.size(); ++index)
      forEachBit(groups_[index].cells, [&](std::size_t bit) {
        if (const auto cell = space_.find(space_.base() + (index * bitsPerWord + bit) * heap::granule)) visit(*cell);
      });
  }

private:
  struct [[gnu::packed]] Group {
    Bits cells;
    std::uint32_t before;
  };

  std::size_t granuleOf(Address cell) const { return (cell - space_.base()) / heap::granule; }
  Group& groupOf(Address cell) const { return groups_[granuleOf(cell) / bitsPerWord]; }

  const heap::Space& space_;
  platform::Scratch<platform::PageVector<Group>> groups_;
};

} // namespace gleaner::inspect
