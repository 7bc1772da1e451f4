// The objects that want code run when they die, and the queue of those that have. Guarded by the lifetimes' lock.
//
// A destructor runs once, whoever calls it. In a cycle of counted references, the one that a finalizer starts leads
// round to the same object again. So a finalized object keeps its record until its cell is reclaimed.
#pragma once

#include <optional>

#include "lifetimes/late_marker.hpp"

namespace gleaner::lifetimes {

struct Finalizer {
  Address object;
  Address closure;      // A callback's, or 0 for a destructor.
  abi::Key destructor;  // Its type's key.
  std::uint32_t extent; // About the type's size, to tell a holder from its first member.
};

// What gleaner_on_collect was given, in a collected cell.
struct Closure {
  gleaner_finalizer function;
  void* context;
};

class Finalizers {
public:
  explicit constexpr Finalizers(const heap::Space& space) : space_(space) {}

  void add(const Finalizer& finalizer);

  // The program is about to destroy an object. Returns false if a finalizer has done that already.
  bool cancel(Address object, abi::Key destructor);

  // Takes the next one to run, once the one before has finished. After the last, call noteFinished.
  std::optional<Finalizer> take();
  void noteFinished() { finished_ = taken_; }

  // Counts since the program began, which may be read without the lock.
  std::size_t queued() const { return queued_; }
  std::size_t finished() const { return finished_; }
  std::size_t queuedBeforeLastCollection() const { return queuedBefore_; }
  bool hadBacklog() const { return hadBacklog_; } // At the last collection.

  // The rest is for a pause.

  Range queueAsRoot() const { return {addressOf(queue_.begin() + next_), addressOf(queue_.end())}; }

  // The steps of a collection's last pause, in order.
  void offerClosures(LateMarker& marker, bool full);
  void queueDead(LateMarker& marker);
  void dropUnmarked();

private:
  enum class State : std::uint8_t { armed, queued, finalized, cancelled };

  struct Record : Finalizer {
    std::uint32_t before; // The previous one in its bucket, counting from 1.
    State state;
  };

  std::span<Record> young() const { return {records_.begin() + oldCount_, records_.end()}; }
  std::uint32_t& bucketOf(Address object) const;
  Record* find(Address object, abi::Key destructor) const;
  void link(Record& record);
  bool isFreed(Address object) const;

  const heap::Space& space_;
  // In the order of their making. Only a collection removes any.
  platform::PageVector<Record> records_;
  std::size_t oldCount_ = 0; // These are in marked cells.
  platform::PageVector<std::uint32_t> buckets_;

  platform::PageVector<Finalizer> queue_;
  std::size_t next_ = 0, taken_ = 0;
  Relaxed<std::size_t> queued_, finished_, queuedBefore_;
  Relaxed<bool> hadBacklog_;

  // Scratch for queueDead.
  struct Dying {
    Address cell;
    std::uint32_t record, before; // The cell's previous one, counting from 1.
  };
  platform::PageVector<Dying> dying_;
  platform::AddressMap<std::uint32_t> lastDying_;
};

} // namespace gleaner::lifetimes
