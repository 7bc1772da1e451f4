// Records in the order in which they came, so that a young collection can pass over the old ones. They are indexed by
// address only once something is looked up, which a program that leaves all destruction to the collector never does.
#pragma once

#include <algorithm>

#include "heap/size_classes.hpp"
#include "platform/page_vector.hpp"

namespace gleaner::lifetimes {

// A record has a `key()`, which is an address or 0 to stay out of the index, and the field `before`, for the previous
// record in its bucket. One that `matches` an earlier one cancels that.
template <class Record> class RecordList {
public:
  std::size_t size() const { return records_.size(); }
  std::span<Record> from(std::size_t first) const { return {records_.begin() + first, records_.end()}; }
  bool isIndexed() const { return !buckets_.empty(); }

  [[gnu::always_inline]] void push(const Record& record) {
    if (records_.size() == UINT32_MAX - 1) fatal("more than %zu objects have finalizers or links", records_.size());
    records_.push(record);
    __builtin_prefetch(records_.end() + 16, 1); // The next lock waits for the stores before it.
  }

  // The newest record that matches, or null.
  Record* find(const Record& wanted) {
    if (records_.empty()) return nullptr;
    index();
    return findIndexed(wanted);
  }

  // Puts `record` in the place of `known`, which find gave, if that is among the records from `first` on.
  void replace(Record* known, std::size_t first, Record record) {
    if (known && known >= records_.begin() + first) {
      record.before = known->before;
      *known = record;
    } else {
      if (known) known->cancel();
      push(record);
    }
  }

  // Among the records from `first` on. Calls `isRemoved` once for each, in order.
  template <class Predicate> void removeIf(std::size_t first, Predicate isRemoved) {
    // Each bucket has its newest record first.
    for (; indexed_ > first; --indexed_)
      if (const Record& record = records_[indexed_ - 1]; record.key()) bucketOf(record.key()) = record.before;
    records_.setEnd(std::remove_if(records_.begin() + first, records_.end(), isRemoved));
  }

private:
  // Neighbours in the heap get neighbouring buckets, which are then in the cache. Records count from 1.
  std::uint32_t& bucketOf(Address key) const {
    const std::size_t index = key / heap::granule;
    return buckets_[(index + (index >> std::countr_zero(buckets_.size())) * 1021) & (buckets_.size() - 1)];
  }

  void link(Record& record) {
    if (Record* earlier = findIndexed(record)) earlier->cancel();
    record.before = std::exchange(bucketOf(record.key()), static_cast<std::uint32_t>(indexed_ + 1));
  }

  Record* findIndexed(const Record& wanted) const {
    for (std::uint32_t next = bucketOf(wanted.key()); next != 0; next = records_[next - 1].before)
      if (Record& record = records_[next - 1]; record.matches(wanted)) return &record;
    return nullptr;
  }

  void index() {
    if (records_.size() > buckets_.size()) {
      buckets_.clear();
      buckets_.resize(std::max<std::size_t>(std::bit_ceil(2 * records_.size()), 1024));
      indexed_ = 0;
    }
    for (; indexed_ < records_.size(); ++indexed_)
      if (Record& record = records_[indexed_]; record.key()) link(record);
  }

  platform::PageVector<Record> records_;
  platform::PageVector<std::uint32_t> buckets_;
  std::size_t indexed_ = 0;
};

} // namespace gleaner::lifetimes
