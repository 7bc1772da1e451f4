// Marking that is still to be done.
#pragma once

#include "base/address.hpp"
#include "base/bits.hpp"
#include "heap/block.hpp"
#include "heap/sieve.hpp"
#include "platform/page_vector.hpp"

namespace gleaner::collector {

// A small marked object to scan. It needs no further lookup: it has a bit for each word.
class Task {
public:
  Task() = default;
  Task(Address cell, Bits words, heap::Scan scan) : address_(cell | static_cast<Address>(scan)), words_(words) {}

  // Fetches every line that its scan reads.
  [[gnu::always_inline]] void prefetch() const {
    const Address last = address_ + (std::bit_width(words_) - 1) * wordSize;
    __builtin_prefetch(pointerTo(address_));
    __builtin_prefetch(pointerTo(last));
    for (Address at = address_ + platform::lineSize; at < last; at += platform::lineSize)
      __builtin_prefetch(pointerTo(at));
  }

  // The arguments of Sieve::forEachValue.
  Address cell() const { return address_ & ~unalignedBit; }
  Bits words() const { return words_; }
  bool isUnaligned() const { return (address_ & unalignedBit) != 0; }

private:
  static constexpr auto unalignedBit = static_cast<Address>(heap::Scan::sieve);

  Address address_;
  Bits words_;
};

struct Rescan {
  Range range;
  bool isForRoots; // At the start of a full collection, when all else that is marked there has a task of its own.
};

struct Worklist {
  // Stretches of the heap whose marked and manual objects must be scanned. They go before the tasks, or what the
  // tasks mark in them would be scanned twice.
  platform::PageVector<Rescan> rescans;
  platform::PageVector<Task> tasks;
  platform::PageVector<Range> parts; // All or part of a marked object that is too large for a task, or freed.

  bool empty() const { return rescans.empty() && tasks.empty() && parts.empty(); }

  void moveAllTo(Worklist& other) {
    rescans.moveTo(other.rescans, rescans.size());
    tasks.moveTo(other.tasks, tasks.size());
    parts.moveTo(other.parts, parts.size());
  }

  // The oldest tasks are nearest the roots, and so tend to lead to the most work.
  void moveSomeTo(Worklist& other) {
    constexpr std::size_t mostTasks = 16 * kib;
    rescans.moveTo(other.rescans, rescans.size() / 2);
    tasks.moveTo(other.tasks, std::min(tasks.size() / 2, mostTasks));
    parts.moveTo(other.parts, std::min(parts.size() / 2, mostTasks));
  }
  bool isWorthSharing() const { return rescans.size() >= 2 || tasks.size() >= 4 || parts.size() >= 2; }
};

} // namespace gleaner::collector
