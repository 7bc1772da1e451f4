#include "collector/verifier.hpp"

#include <cstring>

#include "base/report.hpp"
#include "collector/marker.hpp"

namespace gleaner::collector {
namespace {

using namespace heap;

class SecondMarker {
public:
  explicit SecondMarker(const Heap& heap) : heap_(heap), space_(heap.space) {
    reached_.makeRoomFor(space_.chunks().size() * chunkSize / granule / bitsPerWord + 1);
  }

  void reachFrom(Address holder) {
    if (holder % wordSize != 0 && readWord(holder) & Sieve::topTagBit) return;
    const Address address = withoutTag(readWord(holder));
    const auto cell = space_.cellAt(address);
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
      const PointerMap& pointers = heap_.typeOf(cell).pointers;
      const std::size_t stride = pointers.isUnaligned() ? 1 : wordSize;
      if (pointers.isEmpty()) continue;
      heap_.sealed.forEachGap(cell.range(), [&](Range part) {
        for (Address at = part.begin; at + wordSize <= part.end; at += stride)
          if (space_.contains(withoutTag(readWord(at))) && pointers.admits(at - cell.begin, cell.size)) reachFrom(at);
      });
    }
  }

private:
  [[noreturn]] void fail(const Cell& cell, Address holder) const {
    const auto describe = [&](const char* what, const Cell& object, Address address) {
      report("%s %#zx, at offset %zu in %s", what, address, address - object.begin,
             Shown(heap_.typeOf(object).descriptor).text());
    };
    describe("unmarked object", cell, cell.begin);
    if (const auto owner = space_.cellAt(holder))
      describe("held by the word at", *owner, holder);
    else
      report("held by the root at %#zx", holder);
    fatal("verification failed: the collection missed a reachable object");
  }

  const Heap& heap_;
  const Space& space_;
  platform::Scratch<platform::PageVector<Bits>> reached_;
  platform::Scratch<platform::PageVector<Cell>> pending_;
};

} // namespace

void verifyMarks(const Heap& heap, ForEachRoot forEachRoot) {
  SecondMarker marker(heap);
  forEachRoot([&](Range range, roots::Origin) {
    for (Address at = range.begin; at + wordSize <= range.end; ++at) marker.reachFrom(at);
  });
  heap.space.forEachCell([&](BlockIndex head) { return heap.space.extra(head).hasManual.get(); },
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
  space.forEachCell([&](BlockIndex head) { return full || space.chunkOf(head).unswept; },
                    [&](const Cell& cell) {
                      if (!space.isMarked(cell))
                        std::memset(pointerTo(cell.begin), poison, std::min(cell.size, mostBytes));
                    });
}

void forgetStrays(const Heap& heap) {
  // Words may point anywhere in the reservation, but most of this table has never been touched.
  for (std::size_t block = 0; block < heap.space.chunks().size() * blocksPerChunk; ++block)
    heap.space.extra(block).strayed = false;
}

} // namespace gleaner::collector
