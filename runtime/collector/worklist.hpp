// Marking that is still to be done.
#pragma once

#include "base/address.hpp"
#include "base/bits.hpp"
#include "heap/block.hpp"
#include "heap/sieve.hpp"
#include "platform/page_vector.hpp"

namespace gleaner::collector {

// A marked object, or part of one, to scan.
class Task {
public:
  Task() = default;

  // The usual kinds need no further lookup: a bit for each word to scan.
  static Task ofWords(Address cell, Bits words, heap::Scan scan) { return {cell | static_cast<Address>(scan), words}; }
  static Task ofPart(Range part) { return {part.begin | static_cast<Address>(heap::Scan::lookup), part.end}; }

  bool isEmpty() const { return detail_ == 0; }
  bool isPart() const { return scan() == heap::Scan::lookup; }
  Range part() const { return {address_ & ~scanBits, detail_}; }

  // Fetches every line that its scan reads.
  [[gnu::always_inline]] void prefetch() const {
    __builtin_prefetch(pointerTo(address_));
    if (isPart()) return;
    const Address last = address_ + (std::bit_width(detail_) - 1) * wordSize;
    __builtin_prefetch(pointerTo(last));
    for (Address at = address_ + platform::lineSize; at < last; at += platform::lineSize)
      __builtin_prefetch(pointerTo(at));
  }

  // For one that is not a part: the arguments of Sieve::forEachValue.
  Address cell() const { return address_ & ~scanBits; }
  Bits words() const { return detail_; }
  bool isUnaligned() const { return scan() == heap::Scan::sieve; }

private:
  static constexpr Address scanBits = 3;

  heap::Scan scan() const { return static_cast<heap::Scan>(address_ & scanBits); }

  Task(Address address, std::uint64_t detail) : address_(address), detail_(detail) {}

  Address address_;
  std::uint64_t detail_;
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

  bool empty() const { return rescans.empty() && tasks.empty(); }

  void moveAllTo(Worklist& other) {
    rescans.moveTo(other.rescans, rescans.size());
    tasks.moveTo(other.tasks, tasks.size());
  }

  // The oldest tasks are nearest the roots, and so tend to lead to the most work.
  void moveSomeTo(Worklist& other) {
    constexpr std::size_t mostTasks = 16 * kib;
    rescans.moveTo(other.rescans, rescans.size() / 2);
    tasks.moveTo(other.tasks, std::min(tasks.size() / 2, mostTasks));
  }
  bool isWorthSharing() const { return rescans.size() >= 2 || tasks.size() >= 4; }
};

} // namespace gleaner::collector
