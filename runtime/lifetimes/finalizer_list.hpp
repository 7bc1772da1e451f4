// Records of finalizers, in the order in which they came. They are indexed by address only once something is looked up,
// which a program that leaves all destruction to the collector never does.
#pragma once

#include <algorithm>
#include <atomic>
#include <ranges>

#include "gleaner/gc.h"
#include "heap/size_classes.hpp"
#include "platform/page_vector.hpp"

namespace gleaner::lifetimes {

struct Finalizer {
  enum class State : std::uint8_t { waiting, finalized, cancelled };

  Address object;
  gleaner_finalizer callback; // Null for a destructor.
  Address context;            // A callback's, or the key of a destructor with its type's size above that.
  std::uint32_t before = 0;   // The previous record in its bucket, counting from 1.
  State state = State::waiting;

  static Finalizer ofDestructor(Address object, abi::Key key, std::size_t size) {
    return {object, nullptr, std::min<std::size_t>(size, UINT32_MAX) << 32 | key};
  }
  abi::Key destructor() const { return static_cast<abi::Key>(context); }
  Range destroyed() const { return {object, object + (context >> 32)}; }

  // Returns the state that it had. The thread that runs finalizers does this without the lock.
  State leaveWaiting(State next) {
    State expected = State::waiting;
    std::atomic_ref(state).compare_exchange_strong(expected, next);
    return expected;
  }
};

class FinalizerList {
public:
  std::size_t size() const { return records_.size(); }
  std::span<Finalizer> from(std::size_t first) const { return {records_.begin() + first, records_.end()}; }
  bool isIndexed() const { return !buckets_.empty(); }

  void push(const Finalizer& finalizer) {
    if (records_.size() == UINT32_MAX - 1) fatal("more than %zu objects have finalizers", records_.size());
    records_.push(finalizer);
    __builtin_prefetch(records_.end() + 16, 1); // Unlocking waits for the stores before it.
  }

  // The newest record of this destructor, or null.
  Finalizer* find(Address object, abi::Key destructor) {
    if (records_.empty()) return nullptr;
    index();
    return findIndexed(object, destructor);
  }

  // Among the records from `first` on. Calls `isRemoved` once for each, in order.
  template <class Predicate> void removeIf(std::size_t first, Predicate isRemoved) {
    // Each bucket has its newest record first.
    for (; indexed_ > first; --indexed_)
      if (const Finalizer& record = records_[indexed_ - 1]; !record.callback) bucketOf(record.object) = record.before;
    records_.setEnd(std::remove_if(records_.begin() + first, records_.end(), isRemoved));
  }

private:
  // Neighbours in the heap get neighbouring buckets, which are then in the cache.
  std::uint32_t& bucketOf(Address object) const {
    const std::size_t index = object / heap::granule;
    return buckets_[(index + (index >> std::countr_zero(buckets_.size())) * 1021) & (buckets_.size() - 1)];
  }

  // An earlier record of the same destructor is of an object whose storage has been reused.
  void link(Finalizer& record) {
    if (Finalizer* earlier = findIndexed(record.object, record.destructor()))
      earlier->leaveWaiting(Finalizer::State::cancelled);
    record.before = std::exchange(bucketOf(record.object), static_cast<std::uint32_t>(indexed_ + 1));
  }

  Finalizer* findIndexed(Address object, abi::Key destructor) const {
    for (std::uint32_t next = bucketOf(object); next != 0; next = records_[next - 1].before)
      if (Finalizer& record = records_[next - 1]; record.object == object && record.destructor() == destructor)
        return &record;
    return nullptr;
  }

  void index() {
    if (records_.size() > buckets_.size()) {
      buckets_.clear();
      buckets_.resize(std::max<std::size_t>(std::bit_ceil(2 * records_.size()), 1024));
      indexed_ = 0;
    }
    for (; indexed_ < records_.size(); ++indexed_)
      if (Finalizer& record = records_[indexed_]; !record.callback) link(record);
  }

  platform::PageVector<Finalizer> records_;
  platform::PageVector<std::uint32_t> buckets_;
  std::size_t indexed_ = 0;
};

} // namespace gleaner::lifetimes
