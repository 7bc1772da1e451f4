#include "collector/marker.hpp"

#include <array>

namespace gleaner::collector {

using namespace heap;

namespace {

// The sizes of one step. They bound how late a deadline is noticed, and how many tasks a step can add.
constexpr std::size_t tasksPerStep = 1024;
constexpr std::size_t longestPart = 4 * kib;
constexpr std::size_t longestRescan = 8 * blockSize;
constexpr std::size_t partBytesPerTask = 128; // What a part counts for against `tasksPerStep`.
constexpr std::size_t mostTasksPerStep = 2 * longestRescan; // Even if every byte could begin a pointer.

// Enough objects in flight to hide the latency of memory.
constexpr std::size_t ringSize = 16;

} // namespace

// Lives for one step, so that the compiler keeps its fields in registers. The cold paths make a Tracer of their own
// for the same reason.
template <bool IsAlone> class Marker::Tracer {
public:
  [[gnu::always_inline]] explicit Tracer(Marker& marker)
      : marker_(marker), base_(space().base()), size_(space().size()), side_(space().markingSide()),
        blocks_(&space().block(0)), marks_(space().marks(side_, 0)), top_(marker.work.tasks.end()) {}
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  [[gnu::always_inline]] ~Tracer() {
    marker_.work.tasks.setEnd(top_);
    marker_.markedBytes += bytes_;
  }

  // The hot path: marks the cell that a word points into, and queues it.
  [[gnu::always_inline]] void visit(Address word) {
    const std::size_t offset = withoutTag(word) - base_;
    if (offset >= size_) return;
    const std::size_t head = offset / blockSize;
    Block& block = blocks_[head];
    const std::size_t index = block.indexAt(offset % blockSize);
    if (index >= block.cellCount.load(std::memory_order_acquire)) [[unlikely]] {
      callOut([address = base_ + offset](Marker& marker) { visitPastHead(marker, address); });
      return;
    }
    if (!mark(block, head, index)) return;
    const std::size_t cellSize = block.cellSize;
    const Address cell = base_ + head * blockSize + index * cellSize;
    bytes_ += cellSize;
    if (block.needsLookup) [[unlikely]]
      top_ = queueAfterLookup(marker_, cell, head, top_);
    else if (const Bits words = block.pointerWords)
      *top_++ = Task::ofWords(cell, words);
  }

  [[gnu::always_inline]] void scanWords(Address cell, Bits words) {
    forEachBit(words, [&](std::size_t word) __attribute__((always_inline)) { visit(readWord(cell + word * wordSize)); });
  }

  // Tasks wait in a ring between leaving the stack and being scanned, while their memory is fetched.
  [[gnu::always_inline]] void drain() {
    const Task* const bottom = marker_.work.tasks.begin();
    std::array<Task, ringSize> ring; // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::size_t entered = 0, left = 0, budget = tasksPerStep;
    while (true) {
      for (; entered - left < ringSize && top_ > bottom && entered < budget; ++entered) {
        const Task task = *--top_;
        __builtin_prefetch(pointerTo(task.address()));
        ring[entered % ringSize] = task;
      }
      if (left == entered) return;
      const Task task = ring[left++ % ringSize];
      if (task.isPart()) [[unlikely]] {
        budget -= std::min(budget, std::min(task.part().size(), longestPart) / partBytesPerTask);
        callOut([task](Marker& marker) { scanFirstOfPart(marker, task.part()); });
      } else {
        scanWords(task.address(), task.words());
      }
    }
  }

  // Scans again the marked objects in a range, and marks the manual ones.
  [[gnu::noinline]] static void rescan(Marker& marker, Range range) {
    const Space& space = marker.heap_.space;
    for (Address at = range.begin; at < range.end;) {
      const BlockIndex head = space.headOf(space.blockAt(at));
      const Block& block = space.block(head);
      const Range span = space.rangeOfBlocks(head, std::max<std::int32_t>(block.span, 1));
      const Range part = span.within({at, range.end});
      at = std::max(span.end, at + 1);
      const std::size_t count = block.cellCount.load(std::memory_order_acquire);
      if (count == 0 || part.empty()) continue;
      const std::size_t cellSize = block.cellBytes();
      const std::size_t first = (part.begin - span.begin) / cellSize;
      const std::size_t end = std::min(count, divideUp(part.end - span.begin, cellSize));
      rescanMarked(marker, head, first, end, part);
      if (block.type == Types::manual) markManual(marker, head, first, end);
    }
  }

private:
  const Space& space() const { return marker_.heap_.space; }

  template <class Cold> [[gnu::always_inline]] void callOut(Cold cold) {
    marker_.work.tasks.setEnd(top_);
    cold(marker_);
    top_ = marker_.work.tasks.end();
  }

  // Returns false if the cell was marked already.
  [[gnu::always_inline]] bool mark(Block& block, std::size_t head, std::size_t index) {
    Relaxed<Bits>& word = marks_[head * markWordsPerBlock + index / bitsPerWord];
    const Bits before = word, bit = bitAt(index);
    if (before & bit) return false;
    if constexpr (IsAlone)
      word = before | bit;
    else if (word.fetchOr(bit) & bit)
      return false;
    block.markedCells[side_].add(1);
    return true;
  }

  // The word points into a later block of a span, or at no cell.
  [[gnu::noinline]] static void visitPastHead(Marker& marker, Address address) {
    Tracer tracer(marker);
    const Space& space = tracer.space();
    const auto cell = space.find(address);
    if (!cell) {
      if (marker.notesStrays_) space.extra(space.blockAt(address)).strayed = true;
    } else if (Block& block = space.block(cell->head); tracer.mark(block, cell->head, cell->index)) {
      tracer.bytes_ += block.cellSize;
      tracer.top_ = queueAfterLookup(marker, cell->begin, cell->head, tracer.top_);
    }
  }

  // The words to scan in a cell, if one word of bits can tell.
  [[gnu::always_inline]] static std::optional<Bits> wordsOf(const Heap& heap, const Cell& cell) {
    const Block& block = heap.space.block(cell.head);
    if (block.hasFreed && heap.space.stateOf(cell) == CellState::freed) return {};
    if (const Bits words = block.pointerWords) return words;
    const PointerMap& pointers = heap.typeOf(cell).pointers;
    if (pointers.isEmpty()) return 0;
    if (!pointers.fitsOneWord(cell.size)) return {};
    return pointers.wordsOf(cell.size);
  }

  [[gnu::noinline]] static Task* queueAfterLookup(Marker& marker, Address begin, std::size_t head, Task* top) {
    const Block& block = marker.heap_.space.block(head);
    const Cell cell{begin, block.cellBytes(), static_cast<BlockIndex>(head), 0};
    if (block.isLarge() && block.type != Types::discarded) marker.markedBytes += cell.size;
    const std::optional<Bits> words = wordsOf(marker.heap_, cell);
    if (words != 0) *top++ = words ? Task::ofWords(begin, *words) : Task::ofPart(cell.range());
    return top;
  }

  // Halving leaves pieces of a big array for other markers, and few tasks on the stack.
  [[gnu::noinline]] static void scanFirstOfPart(Marker& marker, Range part) {
    const auto cell = marker.heap_.space.find(part.begin);
    if (!cell || marker.heap_.typeOf(*cell).pointers.isEmpty()) return;
    for (Tracer tracer(marker); part.size() > longestPart;) {
      const Address middle = part.begin + roundUp(part.size() / 2, longestPart);
      *tracer.top_++ = Task::ofPart({middle, part.end});
      part.end = middle;
    }
    scanPart(marker, *cell, part);
  }

  [[gnu::noinline]] static void scanPart(Marker& marker, const Cell& cell, Range part) {
    Tracer tracer(marker);
    const Space& space = tracer.space();
    const PointerMap& pointers = marker.heap_.typeOf(cell).pointers;
    if (!space.block(cell.head).hasFreed || space.stateOf(cell) != CellState::freed) [[likely]] {
      pointers.forEachWord(cell.range(), part, [&](Address at) __attribute__((always_inline)) { tracer.visit(readWord(at)); });
    } else if (!marker.isInPause) {
      if (!pointers.isEmpty()) marker.postponed.push(Task::ofPart(part));
    } else {
      // One dangling pointer must not keep a whole chain of freed objects.
      pointers.forEachWord(cell.range(), part, [&](Address at) {
        const Address word = readWord(at);
        const auto target = space.contains(word) ? space.find(word) : std::nullopt;
        if (target && target->begin != cell.begin && space.stateOf(*target) == CellState::freed)
          std::fill_n(pointerTo<char>(at), wordSize, 0);
        else
          tracer.visit(word);
      });
    }
  }

  static void rescanMarked(Marker& marker, BlockIndex head, std::size_t first, std::size_t end, Range part) {
    Tracer tracer(marker);
    const Space& space = tracer.space();
    const Block& block = space.block(head);
    if (block.markedCells[tracer.side_] == 0) return;
    const Address begin = space.addressOfBlock(head);
    const std::size_t cellSize = block.cellBytes();
    const Bits plainWords = block.needsLookup ? 0 : block.pointerWords.get();

    // A copy of the marks, so that what this scan marks is not scanned twice.
    std::array<Bits, markWordsPerBlock> marked; // NOLINT(cppcoreguidelines-pro-type-member-init)
    const std::size_t firstWord = first / bitsPerWord, endWord = divideUp(end, bitsPerWord);
    for (std::size_t word = firstWord; word < endWord; ++word)
      marked[word] = tracer.marks_[head * markWordsPerBlock + word] & lowBits(end - word * bitsPerWord);
    if (firstWord < endWord) marked[firstWord] &= ~lowBits(first % bitsPerWord);

    for (std::size_t word = firstWord; word < endWord; ++word)
      forEachBit(marked[word], [&](std::size_t bit) __attribute__((always_inline)) {
        const Cell cell{begin + (word * bitsPerWord + bit) * cellSize, cellSize, head, 0};
        if (const auto words = plainWords ? plainWords : wordsOf(marker.heap_, cell))
          tracer.scanWords(cell.begin, *words);
        else
          tracer.callOut([cell, part](Marker& self) { scanPart(self, cell, cell.range().within(part)); });
      });
  }

  static void markManual(Marker& marker, BlockIndex head, std::size_t first, std::size_t end) {
    Tracer tracer(marker);
    for (std::size_t index = first; index < end; ++index)
      if (const Cell cell = tracer.space().cellOf(head, index); tracer.space().stateOf(cell) == CellState::manual)
        tracer.visit(cell.begin);
  }

  Marker& marker_;
  const Address base_;
  const std::size_t size_;
  const Side side_;
  Block* const blocks_;
  Relaxed<Bits>* const marks_;
  Task* top_;
  std::size_t bytes_ = 0;
};

void Marker::scanRoot(Range range) {
  for (Address at = roundUp(range.begin, wordSize); at + wordSize <= range.end;) {
    work.tasks.makeRoomFor(mostTasksPerStep);
    Tracer<true> tracer(*this);
    for (const Address end = std::min(range.end, at + longestRescan); at + wordSize <= end; at += wordSize)
      tracer.visit(readWord(at));
  }
}

void Marker::addRescan(Range range, Bits Chunk::* blocks) {
  const Space& space = heap_.space;
  const std::size_t first = space.blockAt(range.begin), end = space.blockAt(range.end - 1) + 1;
  forEachChunkPart(space, first, end - first, [&](const Chunk& chunk, Bits inRange) {
    const std::size_t chunkStart = (&chunk - space.chunks().data()) * blocksPerChunk;
    for (Bits wanted = chunk.*blocks & inRange; wanted;) {
      const BitRun run = takeLowestRun(wanted);
      const Range stretch = space.rangeOfBlocks(chunkStart + run.begin, run.end - run.begin).within(range);
      for (Address at = stretch.begin; at < stretch.end; at += longestRescan)
        work.rescans.push({at, std::min(at + longestRescan, stretch.end)});
    }
  });
}

void Marker::step(bool isAlone) {
  work.tasks.makeRoomFor(mostTasksPerStep);
  if (!work.rescans.empty())
    (isAlone ? Tracer<true>::rescan : Tracer<false>::rescan)(*this, work.rescans.pop());
  else if (isAlone)
    Tracer<true>(*this).drain();
  else
    Tracer<false>(*this).drain();
}

void Marker::releaseMemory() {
  work.rescans.release();
  work.tasks.release();
  postponed.release();
}

} // namespace gleaner::collector
