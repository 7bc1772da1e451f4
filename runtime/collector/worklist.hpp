// Marking that is still to be done.
#pragma once

#include "base/address.hpp"
#include "base/bits.hpp"
#include "platform/page_vector.hpp"

namespace gleaner::collector {

// A marked object, or part of one, to scan.
class Task {
public:
  Task() = default;

  // The usual kind needs no further lookup: a bit for each word to scan.
  static Task ofWords(Address cell, Bits words) { return {cell, words}; }
  static Task ofPart(Range part) { return {part.begin | partTag, part.end}; }

  Address address() const { return address_; }
  bool isPart() const { return (address_ & partTag) != 0; }
  Bits words() const { return detail_; }
  Range part() const { return {address_ & ~partTag, detail_}; }

private:
  static constexpr Address partTag = 1;

  Task(Address address, std::uint64_t detail) : address_(address), detail_(detail) {}

  Address address_;
  std::uint64_t detail_;
};

struct Worklist {
  // Stretches of the heap whose marked and manual objects must be scanned. They go before the tasks, or what the
  // tasks mark in them would be scanned twice.
  platform::PageVector<Range> rescans;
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
