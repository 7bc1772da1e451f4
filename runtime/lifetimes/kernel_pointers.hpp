// Pointers that the program has left with the kernel, as in an epoll registration.
#pragma once

#include "heap/heap.hpp"
#include "platform/address_map.hpp"

namespace gleaner::lifetimes {

class KernelPointers {
public:
  explicit constexpr KernelPointers(const heap::Space& space) : space_(space) {}

  // Replaces what is held under a key, which is not 0. Needs the lifetimes' lock.
  void set(Address key, Address word) {
    if (space_.contains(heap::withoutTag(word)) || held_.get(key)) held_[key] = word;
  }

  // For a pause. Closing a descriptor ends its registration unseen, but programs that do so delete the object too.
  void forEachRoot(FunctionRef<void(Range)> visit) const {
    held_.forEach([&](Address, Address& word) {
      const auto cell = space_.cellAt(heap::withoutTag(word));
      if (!cell || space_.stateOf(*cell) == heap::CellState::freed)
        word = 0;
      else
        visit({addressOf(&word), addressOf(&word + 1)});
    });
  }

private:
  const heap::Space& space_;
  platform::AddressMap<Address> held_;
};

} // namespace gleaner::lifetimes
