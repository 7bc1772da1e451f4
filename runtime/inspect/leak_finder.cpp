#include "inspect/leak_finder.hpp"

#include <algorithm>
#include <tuple>

namespace gleaner::inspect {

using namespace heap;

void LeakFinder::beforeRetiring(const ThreadCache& cache) {
  const bool isStopped = &cache.lanes() != &roots::thisThread.lanes;
  const Space& space = heap_.space;
  cache.forEachListed([&](Address cell, bool isNext) {
    const Block& block = space.spanAt(cell);
    if (block.type == Types::manual) return;
    if (isNext && isStopped)
      doubtful_[cell] = true;
    else
      space.stateOf(cell, block.cellSize) = CellState::freed;
  });
}

// A program that frees everything should not pay for a look at each cell.
bool LeakFinder::mayHaveLeaks(BlockIndex head) const {
  const Space& space = heap_.space;
  const Block& block = space.block(head);
  if (block.type == Types::manual) return false;
  if (block.isLarge() || block.cellSize > abi::largestLaneCell) return true;
  constexpr auto freed = static_cast<std::uint8_t>(CellState::freed);
  constexpr std::size_t stride = bitsPerWord * granule;
  const std::uint8_t epoch = space.markingEpoch().value;
  const std::size_t cellGranules = block.cellSize / granule, end = block.cellCount * cellGranules;
  Bits starts = 0;
  for (std::size_t bit = 0; bit < bitsPerWord; bit += cellGranules) starts |= bitAt(bit);
  Address at = space.addressOfBlock(head);
  for (std::size_t first = 0, phase = 0; first < end; first += bitsPerWord, at += stride) {
    const Bits cells = starts << phase & lowBits(end - first);
    if (cells & ~platform::NarrowVectors::findBytes(&space.markOf(at), {epoch, epoch}) &
        ~platform::NarrowVectors::findBytes(&space.stateOf(at, block.cellSize), {freed, freed}))
      return true;
    phase = (std::bit_width(cells) - 1 + cellGranules) % bitsPerWord;
  }
  return false;
}

void LeakFinder::afterMarking(bool full) {
  const Space& space = heap_.space;
  platform::Scratch<platform::AddressMap<bool>> stillDoubtful;
  doubtful_.forEach([&](Address address, bool) {
    const auto cell = space.find(address);
    if (cell && !space.isMarked(*cell))
      heap_.markFreed(*cell);
    else if (cell)
      stillDoubtful[address] = true;
  });
  doubtful_.swap(stillDoubtful);

  space.forEachCell([&](BlockIndex head) { return (full || space.chunkOf(head).unswept) && mayHaveLeaks(head); },
                    [&](const Cell& cell) {
                      if (!space.isMarked(cell) && space.stateOf(cell) == CellState::collected) count(cell);
                    });
  cycles_.findAmongAdded();
}

void LeakFinder::count(const Cell& cell) {
  heap_.markFreed(cell);
  const Type& type = heap_.typeOf(cell);
  if (type.id == Types::weak) return; // Nothing frees those.
  const std::size_t index = 2 * type.id + (isArray(type, cell.size) ? 1 : 0);
  if (index >= tallies_.size()) tallies_.resize(index + 1);
  ++tallies_[index].objects;
  tallies_[index].bytes += cell.size;
  cycles_.add(cell, type);
}

bool LeakFinder::report() {
  struct Row {
    ObjectName name;
    Tally tally;
  };
  platform::Scratch<platform::PageVector<Row>> rows;
  Tally total{};
  const auto addTo = [](Tally& sum, Tally more) { sum = {sum.objects + more.objects, sum.bytes + more.bytes}; };
  for (std::size_t index = 0; index < tallies_.size(); ++index) {
    if (tallies_[index].objects == 0) continue;
    // One type has a descriptor for each way in which it is allocated.
    const ObjectName name = nameOf(heap_.types[static_cast<TypeId>(index / 2)], index % 2 != 0);
    Row* row = std::ranges::find(rows, name, &Row::name);
    row != rows.end() ? addTo(row->tally, tallies_[index]) : rows.push({name, tallies_[index]});
    addTo(total, tallies_[index]);
  }
  if (rows.empty()) return false;

  std::ranges::sort(rows, {}, [](const Row& row) { return std::tuple(~row.tally.bytes, row.name.type); });
  gleaner::report("leaks: %zu %s (%zu bytes) became unreachable without being freed", total.objects,
                  total.objects == 1 ? "object" : "objects", total.bytes);
  gleaner::report("%10s %12s  type", "objects", "bytes");
  for (const auto& [name, tally] : rows)
    gleaner::report("%10zu %12zu  %s%s", tally.objects, tally.bytes, Shown(name.type).text(),
                    Shown(name.suffix).text());
  cycles_.report();
  return true;
}

void LeakFinder::forget() {
  tallies_.clear();
  cycles_.forget();
}

} // namespace gleaner::inspect
