#pragma once

#include <algorithm>
#include <bit>

#include "platform/page_vector.hpp"

namespace gleaner::platform {

// A hash table for use where malloc is out of bounds. Keys are not 0. A value that was never set reads as zero.
template <class Value> class AddressMap {
public:
  struct Entry {
    Address key;
    Value value;
  };

  bool empty() const { return count_ == 0; }
  Value get(Address key) const { return empty() ? Value{} : entryFor(key).value; }

  Value& operator[](Address key) {
    if (2 * (count_ + 1) > entries_.size()) grow();
    Entry& entry = entryFor(key);
    if (entry.key == 0) ++count_;
    entry.key = key;
    return entry.value;
  }

  template <class Visit> void forEach(Visit visit) const {
    for (Entry& entry : entries_)
      if (entry.key != 0) visit(entry.key, entry.value);
  }

  // Keeps the memory unless most of it went unused.
  void clear() {
    constexpr std::size_t sparse = 16;
    if (count_ * sparse < entries_.size())
      entries_.release();
    else
      std::ranges::fill(entries_, Entry{});
    count_ = 0;
  }

  void swap(AddressMap& other) noexcept {
    entries_.swap(other.entries_);
    std::swap(count_, other.count_);
  }

  void release() {
    entries_.release();
    count_ = 0;
  }

private:
  Entry& entryFor(Address key) const {
    constexpr Address goldenRatio = 0x9e37'79b9'7f4a'7c15;
    const std::size_t last = entries_.size() - 1;
    std::size_t index = key * goldenRatio >> std::countl_zero(last);
    while (entries_[index].key != key && entries_[index].key != 0) index = (index + 1) & last;
    return entries_[index];
  }

  void grow() {
    Scratch<PageVector<Entry>> old;
    old.swap(entries_);
    entries_.resize(std::max<std::size_t>(2 * old.size(), 256));
    for (const Entry& entry : old)
      if (entry.key != 0) entryFor(entry.key) = entry;
  }

  PageVector<Entry> entries_;
  std::size_t count_ = 0;
};

} // namespace gleaner::platform
