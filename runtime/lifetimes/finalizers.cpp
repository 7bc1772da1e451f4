#include "lifetimes/finalizers.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace gleaner::lifetimes {
namespace {

// Within a cell, callbacks see the object whole, and a holder goes before its members.
bool runsAfter(const Finalizer& first, const Finalizer& second) {
  return std::tuple(!first.closure, first.object, second.extent) >
         std::tuple(!second.closure, second.object, first.extent);
}

} // namespace

// Neighbours in the heap get neighbouring buckets, which are then in the cache.
std::uint32_t& Finalizers::bucketOf(Address object) const {
  const std::size_t index = (object - space_.base()) / heap::granule;
  return buckets_[(index + index / buckets_.size() * 1021) & (buckets_.size() - 1)];
}

Finalizers::Record* Finalizers::find(Address object, abi::Key destructor) const {
  for (std::uint32_t next = buckets_.empty() ? 0 : bucketOf(object); next != 0; next = records_[next - 1].before)
    if (Record& record = records_[next - 1]; record.object == object && record.destructor == destructor) return &record;
  return nullptr;
}

void Finalizers::link(Record& record) {
  if (record.closure) return;
  record.before = std::exchange(bucketOf(record.object), static_cast<std::uint32_t>(&record - records_.begin() + 1));
}

void Finalizers::add(const Finalizer& finalizer) {
  if (Record* known = finalizer.closure ? nullptr : find(finalizer.object, finalizer.destructor)) {
    known->state = State::armed;
    return;
  }
  if (records_.size() == UINT32_MAX - 1) fatal("more than %zu objects have finalizers", records_.size());
  if (records_.size() >= buckets_.size()) {
    buckets_.clear();
    buckets_.resize(std::max<std::size_t>(std::bit_ceil(2 * records_.size()), 1024));
    for (Record& record : records_) link(record);
  }
  records_.push({finalizer, 0, State::armed});
  link(records_.back());
}

bool Finalizers::cancel(Address object, abi::Key destructor) {
  Record* record = find(object, destructor);
  if (record && record->state == State::finalized) return false;
  if (record) record->state = State::cancelled;
  return true;
}

bool Finalizers::isFreed(Address object) const {
  const auto cell = space_.find(object);
  return cell && space_.stateOf(*cell) == heap::CellState::freed;
}

// An earlier finalizer may have destroyed or deleted what comes next.
std::optional<Finalizer> Finalizers::take() {
  while (next_ < queue_.size()) {
    const Finalizer finalizer = queue_[next_++];
    ++taken_;
    Record* record = finalizer.closure ? nullptr : find(finalizer.object, finalizer.destructor);
    if (isFreed(finalizer.object) || (record && record->state != State::queued)) continue;
    if (record) record->state = State::finalized;
    finished_ = taken_ - 1;
    return finalizer;
  }
  next_ = 0;
  queue_.clear();
  return {};
}

void Finalizers::offerClosures(LateMarker& marker, bool full) {
  if (full) oldCount_ = 0;
  for (const Record& record : young())
    if (record.closure) marker.keepWith(record.closure, record.object);
}

void Finalizers::queueDead(LateMarker& marker) {
  for (Record& record : young())
    if (const Address cell = record.state == State::armed ? marker.unmarkedCellAt(record.object) : 0;
        cell && !isFreed(cell)) {
      record.state = State::queued;
      const auto number = static_cast<std::uint32_t>(dying_.size() + 1);
      dying_.push(
          {cell, static_cast<std::uint32_t>(&record - records_.begin()), std::exchange(lastDying_[cell], number)});
    }

  queue_.replace({queue_.begin(), std::exchange(next_, 0)}, {});
  const std::size_t first = queue_.size();
  // The marker reports owners last, so this builds the queue backwards.
  const auto enqueue = [&](Address cell) {
    const std::size_t firstInCell = queue_.size();
    for (std::uint32_t next = lastDying_.get(cell); next != 0; next = dying_[next - 1].before)
      queue_.push(records_[dying_[next - 1].record]);
    std::sort(queue_.begin() + firstInCell, queue_.end(), runsAfter);
  };
  for (const Dying& dying : std::views::reverse(dying_)) marker.markFrom(dying.cell, enqueue);
  std::reverse(queue_.begin() + first, queue_.end());
  queuedBefore_ = queued_.get();
  hadBacklog_ = finished_ != queued_;
  queued_.add(queue_.size() - first);
  dying_.clear();
  dying_.trim();
  lastDying_.clear();
}

void Finalizers::dropUnmarked() {
  // Each bucket has its newest record first.
  for (const Record& record : std::views::reverse(young()))
    if (!record.closure) bucketOf(record.object) = record.before;
  records_.setEnd(std::remove_if(records_.begin() + oldCount_, records_.end(), [&](const Record& record) {
    const auto cell = space_.find(record.object);
    return !cell || !space_.isMarked(*cell) || (record.closure && record.state == State::queued);
  }));
  for (Record& record : young()) link(record);
  oldCount_ = records_.size();
}

} // namespace gleaner::lifetimes
