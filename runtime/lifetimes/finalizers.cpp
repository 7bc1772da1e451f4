#include "lifetimes/finalizers.hpp"

#include <ranges>
#include <tuple>

namespace gleaner::lifetimes {
namespace {

using State = Finalizer::State;

// Within a cell, callbacks see the object whole, and a holder goes before its members.
bool runsAfter(const Finalizer& first, const Finalizer& second) {
  return std::tuple(!first.callback, first.object, second.context) >
         std::tuple(!second.callback, second.object, first.context);
}

// As when storage is constructed in twice, and not destroyed in between.
bool isRepeat(const Finalizer& first, const Finalizer& second) {
  return !first.callback && !second.callback && first.object == second.object && first.context == second.context;
}

} // namespace

// A container that pushes and pops must not make a record each time.
bool Finalizers::tryRenewing(Address object, abi::Key destructor) {
  Finalizer* known = alive_.find(Finalizer::ofDestructor(object, destructor, 0));
  if (known) known->state = State::waiting;
  return known != nullptr;
}

bool Finalizers::cancel(Address object, abi::Key destructor) {
  const Finalizer wanted = Finalizer::ofDestructor(object, destructor, 0);
  if (Finalizer* record = alive_.find(wanted)) {
    record->state = State::cancelled;
    return true;
  }
  Finalizer* record = dead_.find(wanted);
  return !record || record->leaveWaiting(State::cancelled) != State::finalized;
}

// An earlier finalizer may have destroyed or deleted what comes next.
std::optional<Finalizer> Finalizers::take() {
  for (Finalizer& next : queue()) {
    finished_ = taken_++;
    if (!isFreed(space_, next.object) && (next.callback || next.leaveWaiting(State::finalized) == State::waiting))
      return Finalizer{next.object, next.callback, next.context};
  }
  return {};
}

void Finalizers::offerContexts(LateMarker& marker, bool full) {
  isFull_ = full;
  if (full) oldCount_ = 0;
  for (const Finalizer& record : alive_.from(oldCount_))
    if (record.callback && space_.contains(heap::withoutTag(record.context)))
      marker.keepWith(heap::withoutTag(record.context), record.object);
}

// Most cells have one finalizer and point to nothing that is dying. Those can go last, in any order.
void Finalizers::findDying(const LateMarker& marker) {
  constexpr std::uint8_t seen = heap::Epoch::last + 1;
  const std::span<Finalizer> young = alive_.from(oldCount_);
  for (std::uint32_t index = 0; index < young.size(); ++index) {
    const auto cell = space_.find(young[index].object);
    if (!cell || space_.isMarked(*cell) || young[index].state != State::waiting || isFreed(space_, cell->begin))
      continue;
    dying_.push({cell->begin, index, 0});
    if (space_.markOf(cell->begin) == seen || !marker.isLeaf(*cell)) lastDying_[cell->begin] = UINT32_MAX;
    space_.markOf(cell->begin) = seen;
  }
  for (std::uint32_t index = 0; index < dying_.size(); ++index) {
    Dying& dying = dying_[index];
    space_.markOf(dying.cell) = 0;
    if (lastDying_.get(dying.cell) != 0) dying.before = std::exchange(lastDying_[dying.cell], index + 1);
  }
}

// The marker reports owners last.
void Finalizers::queueInOrder(LateMarker& marker) {
  const std::span<Finalizer> young = alive_.from(oldCount_);
  const auto enqueue = [&](Address cell) {
    const std::size_t first = backwards_.size();
    for (std::uint32_t next = lastDying_.get(cell); next != 0 && next != UINT32_MAX; next = dying_[next - 1].before)
      backwards_.push(young[dying_[next - 1].record]);
    std::sort(backwards_.begin() + first, backwards_.end(), runsAfter);
    backwards_.setEnd(std::unique(backwards_.begin() + first, backwards_.end(), isRepeat));
  };
  for (const Dying& dying : std::views::reverse(dying_))
    if (dying.before != 0) marker.markFrom(dying.cell, enqueue);
  while (!backwards_.empty()) dead_.push(backwards_.pop());
}

void Finalizers::queueDead(LateMarker& marker) {
  findDying(marker);
  const std::size_t first = dead_.size();
  queueInOrder(marker);
  const std::span<Finalizer> young = alive_.from(oldCount_);
  for (const Dying& dying : dying_) {
    if (dying.before == 0) {
      marker.markLeaf(dying.cell);
      dead_.push(young[dying.record]);
    }
    young[dying.record].state = State::finalized; // This copy is spent.
  }
  queuedBefore_ = queued_.get();
  hadBacklog_ = finished_ != queued_;
  queued_.add(dead_.size() - first);
  dying_.clear();
  dying_.trim();
  backwards_.trim();
  lastDying_.clear();
}

void Finalizers::dropUnmarked() {
  const auto isReclaimed = [&](const Finalizer& record) {
    const auto cell = space_.find(record.object);
    return !cell || !space_.isMarked(*cell);
  };
  alive_.removeIf(oldCount_,
                  [&](const Finalizer& record) { return record.state == State::finalized || isReclaimed(record); });
  oldCount_ = alive_.size();
  const Finalizer* const firstQueued = queue().data();
  if (isFull_)
    dead_.removeIf(
        0, [&](const Finalizer& record) { return &record < firstQueued && (record.callback || isReclaimed(record)); });
}

} // namespace gleaner::lifetimes
