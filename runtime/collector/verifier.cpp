#include "collector/verifier.hpp"

#include <cstring>

#include "base/report.hpp"
#include "collector/marker.hpp"
#include "roots/roots.hpp"

namespace gleaner::collector {
namespace {

using namespace heap;

void forEachCell(const Space& space, FunctionRef<bool(BlockIndex head)> wantsSpan,
                 FunctionRef<void(const Cell&)> visit) {
  for (BlockIndex head = 0; head < space.chunks().size() * blocksPerChunk; ++head)
    if (const std::size_t count = space.block(head).cellCount; count > 0 && wantsSpan(head))
      for (std::size_t index = 0; index < count; ++index) visit(space.cellOf(head, index));
}

class SecondMarker {
public:
  explicit SecondMarker(const Heap& heap) : heap_(heap), space_(heap.space) {
    reached_.makeRoomFor(space_.chunks().size() * chunkSize / granule / bitsPerWord + 1);
  }
  SecondMarker(const SecondMarker&) = delete;
  SecondMarker& operator=(const SecondMarker&) = delete;
  ~SecondMarker() {
    reached_.release();
    pending_.release();
  }

  void reachFrom(Address holder) {
    const Address address = withoutTag(readWord(holder));
    const auto cell = space_.contains(address) ? space_.find(address) : std::nullopt;
    if (!cell) return;
    // The word may be a stale one that the marker saw before anything was allocated here.
    if (!space_.isMarked(*cell) && space_.extra(space_.blockAt(address)).strayed) return;
    reach(*cell, holder);
  }

  void reach(const Cell& cell, Address holder) {
    if (!space_.isMarked(cell)) fail(cell, holder);
    const std::size_t number = (cell.begin - space_.base()) / granule;
    if (reached_[number / bitsPerWord] & bitAt(number)) return;
    reached_[number / bitsPerWord] |= bitAt(number);
    pending_.push(cell);
  }

  void drain() {
    while (!pending_.empty()) {
      const Cell cell = pending_.pop();
      heap_.typeOf(cell).pointers.forEachWord(cell.range(), cell.range(), [&](Address at) { reachFrom(at); });
    }
  }

private:
  [[noreturn]] void fail(const Cell& cell, Address holder) const {
    const auto describe = [&](const char* what, const Cell& object, Address address) {
      const std::string_view text = heap_.typeOf(object).descriptor;
      report("%s %#zx, at offset %zu in %.*s", what, address, address - object.begin, static_cast<int>(text.size()),
             text.data()); // NOLINT(bugprone-suspicious-stringview-data-usage): the length is given.
    };
    describe("unmarked object", cell, cell.begin);
    if (const auto owner = space_.contains(holder) ? space_.find(holder) : std::nullopt)
      describe("held by the word at", *owner, holder);
    else
      report("held by the root at %#zx", holder);
    fatal("verification failed: the collection missed a reachable object");
  }

  const Heap& heap_;
  const Space& space_;
  platform::PageVector<Bits> reached_;
  platform::PageVector<Cell> pending_;
};

} // namespace

void verifyMarks(const Heap& heap, const roots::StoppedWorld& world) {
  SecondMarker marker(heap);
  // On a fibre, the roots may take in the collector's own frames, which have changed since the marker saw them.
  const Address stackPointer = roots::thisThread.thread->stoppedAt;
  const Range ownFrames{stackPointer - 32 * kib, stackPointer};
  roots::forEachRoot(world, heap.space.range(), [&](Range range) {
    for (Address at = roundUp(range.begin, wordSize); at + wordSize <= range.end; at += wordSize)
      if (!ownFrames.contains(at)) marker.reachFrom(at);
  });
  forEachCell(
      heap.space, [&](BlockIndex head) { return heap.space.block(head).type == Types::manual; },
      [&](const Cell& cell) {
        if (heap.space.stateOf(cell) == CellState::manual) marker.reach(cell, 0);
      });
  marker.drain();
}

void poisonUnmarked(const Heap& heap, bool full) {
  // As a pointer, this is outside the address space with or without its top bits.
  constexpr int poison = 0xdb;
  constexpr std::size_t mostBytes = 256 * kib; // The rest of a large object may never have had memory.
  const Space& space = heap.space;
  forEachCell(
      space, [&](BlockIndex head) { return full || space.chunkOf(head).unswept; },
      [&](const Cell& cell) {
        if (!space.isMarked(cell)) std::memset(pointerTo(cell.begin), poison, std::min(cell.size, mostBytes));
      });
}

void forgetStrays(const Heap& heap) {
  // Words may point anywhere in the reservation, but most of this table has never been touched.
  for (std::size_t block = 0; block < heap.space.chunks().size() * blocksPerChunk; ++block)
    heap.space.extra(block).strayed = false;
}

} // namespace gleaner::collector
