// The inner half of marking: from a word to a marked and queued object.
#pragma once

#include <array>
#include <utility>

#include "collector/worklist.hpp"
#include "heap/heap.hpp"
#include "platform/best_vectors.hpp"

namespace gleaner::collector {

using heap::readWord;
using heap::withoutTag;

[[gnu::always_inline]] inline bool isFreed(const heap::Space& space, const heap::Block& block, Address cell,
                                           std::size_t cellSize) {
  return __builtin_expect(block.hasFreed && space.stateOf(cell, cellSize) == heap::CellState::freed, false);
}

// Gives nothing if the cell must be scanned as a part. The task has no words if there is nothing to scan.
[[gnu::always_inline]] inline std::optional<Task> taskFor(const heap::Heap& heap, const heap::Cell& cell) {
  const heap::PointerMap& pointers = heap.typeOf(cell).pointers;
  if (pointers.isEmpty()) return Task(cell.begin, 0, heap::Scan::words);
  if (!heap::PointerMap::fitsOneWord(cell.size) ||
      isFreed(heap.space, heap.space.block(cell.head), cell.begin, cell.size))
    return {};
  return Task(cell.begin, pointers.wordsOf(cell.size), pointers.isUnaligned() ? heap::Scan::sieve : heap::Scan::words);
}

// Marking is bound by the latency of memory and by branches that follow the data. So words are gathered in batches,
// and each stage runs over a whole batch while the memory for the next stage is fetched:
//   1. keep the words that point into the heap, and fetch their marks;
//   2. keep those whose mark is not set;
//   3. find their cells, mark them, and queue them.
// The first two stages do not branch on the data.
class EdgeMarker {
public:
  constexpr EdgeMarker(heap::Heap& heap, Worklist& work, const bool& notesStrays)
      : heap_(heap), work_(work), notesStrays_(notesStrays) {}

  std::size_t markedBytes = 0;

  // Stage 1. It copies what it needs, so that a scanning loop keeps all of it in registers. Only one may be in use.
  template <class Kind> class Gatherer {
  public:
    using Vectors = Kind;

    [[gnu::always_inline]] Gatherer(EdgeMarker& owner, Vectors)
        : owner_(owner), heap_(owner.heap_.space.range()), marks_(&owner.heap_.space.markOf(heap_.begin)),
          epoch_(owner.heap_.space.markingEpoch().value), end_(owner.offsets_.data() + owner.count_) {}
    Gatherer(const Gatherer&) = delete;
    Gatherer& operator=(const Gatherer&) = delete;
    [[gnu::always_inline]] ~Gatherer() { owner_.count_ = end_ - owner_.offsets_.data(); }

    [[gnu::always_inline]] void add(Address word) {
      const std::size_t offset = withoutTag(word) - heap_.begin;
      __builtin_prefetch(markFor(offset));
      *end_ = offset;
      end_ += __builtin_unpredictable(offset < heap_.size()) ? 1 : 0;
      flushIfFull();
    }
    [[gnu::always_inline]] void operator()(Address at) { add(readWord(at)); }

    [[gnu::always_inline]] void addWords(Address first, Bits words) {
      const std::size_t* added = std::exchange(end_, Vectors::listOffsets(first, words, heap_, end_));
      // In groups, because the exact number is too unpredictable to branch on.
      for (constexpr std::size_t group = 4; added < end_; added += group)
        for (const std::size_t offset : std::span(added, group)) __builtin_prefetch(marks_ + offset / heap::granule);
      flushIfFull();
    }

    [[gnu::always_inline]] void add(Task task) {
      heap::Sieve(heap_).forEachValue<Vectors>(
          task.cell(), task.words(), task.isUnaligned(), [&] [[gnu::always_inline]] (Address word) { add(word); },
          [&] [[gnu::always_inline]] (Address first, Bits words) { addWords(first, words); });
    }

    // Nearly all of an old cell's words point to marked ones, so it is quicker to test them first.
    [[gnu::always_inline]] void addOld(Address cell, Bits words) {
      forEachBit(words, [&] [[gnu::always_inline]] (std::size_t index) {
        const Address word = readWord(cell + index * wordSize);
        if (*markFor(withoutTag(word) - heap_.begin) != epoch_) [[unlikely]]
          add(word);
      });
    }

    // Runs code that may use a Gatherer of its own.
    template <class Body> [[gnu::always_inline]] void aside(Body body) {
      owner_.count_ = end_ - owner_.offsets_.data();
      body();
      end_ = owner_.offsets_.data() + owner_.count_;
    }

  private:
    // Outside the heap it is that of the base, which counts as marked.
    [[gnu::always_inline]] const Relaxed<std::uint8_t>* markFor(std::size_t offset) const {
      return marks_ + (__builtin_unpredictable(offset < heap_.size()) ? offset : 0) / heap::granule;
    }

    [[gnu::always_inline]] void flushIfFull() {
      if (end_ >= &owner_.offsets_[batchSize]) [[unlikely]]
        aside([&owner = owner_] { owner.flush(); });
    }

    EdgeMarker& owner_;
    const Range heap_;
    const Relaxed<std::uint8_t>* const marks_;
    const std::uint8_t epoch_;
    std::size_t* end_;
  };

  // Calls body(gatherer).
  template <class Body> [[gnu::always_inline]] auto gather(Body body) {
    return platform::withVectors([this, body] [[gnu::always_inline]] (auto vectors) {
      Gatherer gatherer(*this, vectors);
      return body(gatherer);
    });
  }

  // Stages 2 and 3, for the words gathered so far.
  void flush();

  // Scans up to `limit` tasks one at a time, for as long as there are too few to fill a batch, as along a list.
  // Returns how many it scanned.
  std::size_t followChain(std::size_t limit);

private:
  static constexpr std::size_t batchSize = 256;

  class Visitor;

  heap::Heap& heap_;
  Worklist& work_;
  const bool& notesStrays_; // For the verifier: see BlockExtra::strayed.
  std::size_t count_ = 0;
  std::array<std::size_t, batchSize + bitsPerWord + platform::listSlack> offsets_{}; // From the base of the heap.
};

} // namespace gleaner::collector
