#include "collector/edge_marker.hpp"

#include <span>
#include <utility>

namespace gleaner::collector {

using namespace heap;

// Stage 3. Like a Gatherer, it lives in registers for the length of a loop.
class EdgeMarker::Visitor {
public:
  [[gnu::always_inline]] explicit Visitor(EdgeMarker& owner)
      : top(owner.work_.tasks.end()), owner_(owner), space_(owner.heap_.space), base_(space_.base()),
        epoch_(space_.markingEpoch()), blocks_(&space_.block(0)), marks_(&space_.markOf(base_)) {}
  Visitor(const Visitor&) = delete;
  Visitor& operator=(const Visitor&) = delete;
  [[gnu::always_inline]] ~Visitor() {
    owner_.work_.tasks.setEnd(top);
    owner_.markedBytes += bytes_;
  }

  Task* top;

  // Most words point to the start of their cell, where the mark is. For the others this is false.
  [[gnu::always_inline]] bool isMarkedStart(std::size_t offset) const {
    return marks_[offset / granule] == epoch_.value;
  }

  [[gnu::always_inline]] void visit(std::size_t offset) { visit<false>(offset, blocks_[offset / blockSize]); }

  // Along a list, each link waits for the one before. Guessing that it is the start of a cell in the same block lets
  // the processor go on to the next while it checks that.
  [[gnu::always_inline]] void visitLink(std::size_t offset) {
    if (offset - lastBlockOffset_ >= blockSize) {
      lastBlockOffset_ = roundDown(offset, blockSize);
      platform::keepVisible(lastBlockOffset_);
    }
    visit<true>(offset, blocks_[lastBlockOffset_ / blockSize]);
  }

private:
  template <bool GuessesStart> [[gnu::always_inline]] void visit(std::size_t offset, Block& block) {
    const std::size_t index = block.indexAt(offset % blockSize);
    if (index >= block.cellCount.load(std::memory_order_acquire)) [[unlikely]] {
      top = visitPastHead(owner_, base_ + offset, top);
      return;
    }
    const std::size_t cellSize = block.cellSize, cellOffset = roundDown(offset, blockSize) + index * cellSize;
    if (isMarkedStart(cellOffset)) return;
    Space::setMark(block, marks_[cellOffset / granule], epoch_);
    bytes_ += cellSize;
    Address cell = base_ + (GuessesStart ? offset : cellOffset);
    if constexpr (GuessesStart) {
      if (cellOffset != offset) [[unlikely]] {
        cell = base_ + cellOffset;
        platform::keepVisible(cell);
      }
    }
    if (const Scan scan = block.scan; scan == Scan::lookup || isFreed(space_, block, cell, cellSize)) [[unlikely]] {
      top = queueAfterLookup(owner_, cell, static_cast<BlockIndex>(offset / blockSize), top);
    } else if (const Bits words = block.pointerWords) {
      __builtin_prefetch(pointerTo(cell));
      *top++ = Task(cell, words, scan);
    }
  }

  // The word points into a later block of a span, or at no cell.
  [[gnu::noinline]] static Task* visitPastHead(EdgeMarker& owner, Address address, Task* top) {
    const Space& space = owner.heap_.space;
    const auto cell = space.find(address);
    if (!cell && owner.notesStrays_) space.extra(space.blockAt(address)).strayed = true;
    if (!cell || space.isMarked(*cell)) return top;
    Block& block = space.block(cell->head);
    Space::setMark(block, space.markOf(cell->begin), space.markingEpoch());
    owner.markedBytes += block.cellSize;
    return queueAfterLookup(owner, cell->begin, cell->head, top);
  }

  [[gnu::noinline]] static Task* queueAfterLookup(EdgeMarker& owner, Address begin, BlockIndex head, Task* top) {
    const Block& block = owner.heap_.space.block(head);
    const Cell cell{begin, block.cellBytes(), head};
    if (block.isLarge() && block.type != Types::discarded) owner.markedBytes += cell.size;
    if (const std::optional<Task> task = taskFor(owner.heap_, cell); !task)
      owner.work_.parts.push(cell.range());
    else if (task->words())
      *top++ = *task;
    return top;
  }

  EdgeMarker& owner_;
  const Space& space_;
  const Address base_;
  const Epoch epoch_;
  Block* const blocks_;
  Relaxed<std::uint8_t>* const marks_;
  std::size_t bytes_ = 0, lastBlockOffset_ = 0;
};

void EdgeMarker::flush() {
  work_.tasks.makeRoomFor(count_);
  Visitor visitor(*this);
  const std::size_t count = std::exchange(count_, 0);
  for (std::size_t first = 0; first < count; first += bitsPerWord) {
    const std::size_t* offsets = &offsets_[first];
    Bits unmarked = 0;
    for (std::size_t index = std::min(bitsPerWord, count - first); index-- > 0;)
      unmarked = 2 * unmarked + (visitor.isMarkedStart(offsets[index]) ? 0 : 1);
    forEachBit(unmarked, [&] [[gnu::always_inline]] (std::size_t index) { visitor.visit(offsets[index]); });
  }
}

std::size_t EdgeMarker::followChain(std::size_t limit) {
  constexpr std::ptrdiff_t mostTasks = 3;
  work_.tasks.makeRoomFor(mostTasks + abi::largestLaneCell);
  const Task* const bottom = work_.tasks.begin();
  const Address base = heap_.space.base();
  const std::size_t size = heap_.space.size();
  const Sieve sieve(heap_.space.range());
  Visitor visitor(*this);
  std::size_t scanned = 0;
  for (; scanned < limit && visitor.top > bottom && visitor.top - bottom <= mostTasks; ++scanned) {
    const Task task = *--visitor.top;
    const auto visit = [&] [[gnu::always_inline]] (Address word) {
      const std::size_t offset = withoutTag(word) - base;
      if (offset < size && !visitor.isMarkedStart(offset)) visitor.visitLink(offset);
    };
    sieve.forEachValue(task.cell(), task.words(), task.isUnaligned(), visit);
  }
  return scanned;
}

} // namespace gleaner::collector
