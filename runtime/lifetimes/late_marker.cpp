#include "lifetimes/late_marker.hpp"

namespace gleaner::lifetimes {
namespace {

// The mark of a cell whose component is unfinished.
constexpr heap::Epoch onPath{heap::Epoch::last + 1};

} // namespace

Address LateMarker::unmarkedCellAt(Address address) const {
  const auto cell = heap_.space.cellAt(address);
  return cell && !heap_.space.isMarked(*cell) && heap_.space.markOf(cell->begin) != onPath.value ? cell->begin : 0;
}

void LateMarker::wait(Waiter waiter) {
  waiter.before = std::exchange(lastWaiter_[waiter.holder], waiters_.size() + 1);
  waiters_.push(waiter);
}

void LateMarker::keepWith(Address value, Address holder, Address otherHolder) {
  if (isAlive(value)) return;
  if (const Address cell = unmarkedCellAt(holder))
    wait({cell, otherHolder, value, 0});
  else if (const Address otherCell = unmarkedCellAt(otherHolder))
    wait({otherCell, 0, value, 0});
  else
    edges_.push(value);
}

void LateMarker::traceIfAlive(Address cell) {
  if (heap_.space.isMarked(cell) || heap_.space.markOf(cell) == onPath.value)
    tracedBytes += callbacks_.trace(cell, edges_);
  else
    wait({cell, 0, 0, 0});
}

void LateMarker::wake(Address holder) {
  if (!lastWaiter_.get(holder)) return;
  for (std::size_t next = std::exchange(lastWaiter_[holder], 0); next != 0;) {
    const Waiter waiter = waiters_[next - 1];
    waiter.value ? keepWith(waiter.value, waiter.otherHolder) : traceIfAlive(holder);
    next = waiter.before;
  }
}

void LateMarker::catchUp(FunctionRef<void(Range)> markQuickly) {
  if (edges_.empty()) return;
  markQuickly(edges_.bytes());
  edges_.clear();
  // NOLINTNEXTLINE(modernize-loop-convert): it grows meanwhile.
  for (std::size_t index = 0; index < waiters_.size(); ++index)
    if (isAlive(waiters_[index].holder)) wake(waiters_[index].holder);
  drain([](Address) {});
}

bool LateMarker::isLeaf(const heap::Cell& cell) const {
  bool keepsMore = lastWaiter_.get(cell.begin) != 0;
  const auto check = [&](Address word) {
    const auto target = heap_.space.cellAt(heap::withoutTag(word));
    keepsMore = keepsMore || (target && target->begin != cell.begin && !heap_.space.isMarked(*target));
  };
  if (const heap::Block& block = heap_.space.block(cell.head); block.scan != heap::Scan::lookup)
    heap::Sieve(heap_.space.range())
        .forEachValue(cell.begin, block.pointerWords, block.scan == heap::Scan::sieve, check);
  else
    heap_.forEachCandidate(cell, cell.range(), [&](Address at) { check(heap::readWord(at)); });
  return !keepsMore;
}

void LateMarker::markLeaf(Address cell) {
  const heap::Space& space = heap_.space;
  if (space.isMarked(cell)) return;
  heap::Block& block = space.spanAt(cell);
  heap::Space::setMark(block, space.markOf(cell), space.markingEpoch());
  markedBytes_ += block.cellBytes();
}

void LateMarker::markFrom(Address root, FunctionRef<void(Address)> report) {
  edges_.push(root);
  drain(report);
}

void LateMarker::drain(FunctionRef<void(Address)> report) {
  while (!edges_.empty() || !frames_.empty()) {
    if (!frames_.empty() && frames_.back().firstEdge == edges_.size())
      leave(report);
    else if (const auto cell = heap_.space.cellAt(heap::withoutTag(edges_.pop())); cell && !heap_.space.isMarked(*cell))
      heap_.space.markOf(cell->begin) == onPath.value ? closeCycle(cell->begin) : enter(*cell);
  }
}

void LateMarker::enter(const heap::Cell& cell) {
  const heap::Space& space = heap_.space;
  heap::Space::setMark(space.block(cell.head), space.markOf(cell.begin), space.markingEpoch());
  space.markOf(cell.begin) = onPath.value;
  markedBytes_ += cell.size;
  frames_.push({path_.size(), edges_.size()});
  components_.push(path_.size());
  path_.push(cell.begin);
  heap_.forEachCandidate(cell, cell.range(), [&](Address at) {
    if (const Address target = heap::withoutTag(heap::readWord(at)); space.contains(target)) edges_.push(target);
  });
  wake(cell.begin);
}

void LateMarker::leave(FunctionRef<void(Address)> report) {
  const std::size_t position = frames_.pop().position;
  if (components_.back() != position) return;
  components_.pop();
  while (path_.size() > position) {
    const Address cell = path_.pop();
    heap_.space.markOf(cell) = heap_.space.markingEpoch().value;
    report(cell);
  }
  indexed_ = std::min(indexed_, position);
}

void LateMarker::closeCycle(Address cell) {
  if (cell == path_[frames_.back().position]) return; // As a short string's pointer to its own text.
  for (; indexed_ < path_.size(); ++indexed_) positions_[path_[indexed_]] = indexed_;
  for (const std::size_t position = positions_.get(cell); components_.back() > position;) components_.pop();
}

std::size_t LateMarker::finish() {
  waiters_.clear();
  lastWaiter_.clear();
  positions_.clear();
  waiters_.trim();
  edges_.trim();
  path_.trim();
  frames_.trim();
  components_.trim();
  return std::exchange(markedBytes_, 0);
}

} // namespace gleaner::lifetimes
