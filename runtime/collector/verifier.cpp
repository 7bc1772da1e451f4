#include "collector/verifier.hpp"

#include <array>
#include <cstring>

#include "base/report.hpp"
#include "collector/marker.hpp"

namespace gleaner::collector {
namespace {

using namespace heap;

class SecondMarker {
public:
  SecondMarker(const Heap& heap, const roots::Threads& threads) : heap_(heap), space_(heap.space), threads_(threads) {
    reached_.makeRoomFor(space_.chunks().size() * chunkSize / granule / bitsPerWord + 1);
  }

  void reachFrom(Address holder, Address word) {
    if (holder % wordSize != 0 && word & Sieve::topTagBit) return;
    const Address address = withoutTag(word);
    const auto cell = space_.cellAt(address);
    if (!cell) return;
    // The word may be a stale one that the marker saw before anything was allocated here.
    if (!space_.isMarked(*cell) && (space_.extra(space_.blockAt(address)).strayed || isInWaitingFrames(holder))) return;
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
      // What is at such a word's address may have changed since the marker passed over it.
      const Address tagMask = heap_.types.doubtsTagsIn(heap_.typeOf(cell)) ? allBits : withoutTag(allBits);
      const std::size_t stride = pointers.isUnaligned() ? 1 : wordSize;
      if (pointers.isEmpty()) continue;
      heap_.sealed.forEachGap(cell.range(), [&](Range part) {
        for (Address at = part.begin; at + wordSize <= part.end; at += stride)
          if (space_.contains(readWord(at) & tagMask) && pointers.admits(at - cell.begin, cell.size))
            reachFrom(at, readWord(at));
      });
    }
  }

private:
  // A thread that was stopped on a stack in the heap still writes below that point.
  bool isInWaitingFrames(Address holder) const {
    bool isIn = false;
    threads_.forEach([&](const roots::Thread& thread) { isIn |= thread.stoppedAt - holder < platform::pageSize; });
    return isIn;
  }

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
  const roots::Threads& threads_;
  platform::Scratch<platform::PageVector<Bits>> reached_;
  platform::Scratch<platform::PageVector<Cell>> pending_;
};

} // namespace

void Verifier::copyRoot(Range range, FunctionRef<void(Range)> mark) {
  alignas(platform::lineSize) std::array<std::uint8_t, 16 * kib> copy;
  // Pieces overlap, so that each word lies whole in one.
  for (Address begin = range.begin; begin + wordSize <= range.end;) {
    const Address origin = roundDown(begin, wordSize), end = std::min(range.end, origin + copy.size());
    const Address shift = addressOf(copy.data()) - origin;
    for (Address at = begin; at < end; ++at) copy[at - origin] = readWord<std::uint8_t>(at);
    mark({begin + shift, end + shift});
    for (; begin + wordSize <= end; ++begin)
      if (const Address word = readWord(begin + shift); heap_.space.contains(withoutTag(word)))
        roots_.push({begin, word});
  }
}

void Verifier::check(const roots::Threads& threads, Range queued) const {
  const Space& space = heap_.space;
  SecondMarker marker(heap_, threads);
  for (const Root root : roots_) marker.reachFrom(root.holder, root.word);
  for (Address at = queued.begin; at < queued.end; at += wordSize) marker.reachFrom(at, readWord(at));
  space.forEachCell([&](BlockIndex head) { return space.extra(head).hasManual.get(); },
                    [&](const Cell& cell) {
                      if (space.stateOf(cell) == CellState::manual) marker.reach(cell, 0);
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
