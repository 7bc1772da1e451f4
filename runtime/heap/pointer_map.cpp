#include "heap/pointer_map.hpp"

#include <numeric>

#include "base/report.hpp"

namespace gleaner::heap {

abi::Descriptor parseDescriptor(std::string_view text) {
  const auto descriptor = abi::Descriptor::parse(text);
  if (!descriptor || !descriptor->forEachStep([](const abi::Slot&) {}))
    fatal("an object file holds a malformed descriptor: rebuild it");
  return *descriptor;
}

bool PointerMap::expand(const abi::Descriptor& descriptor, FunctionRef<bool(abi::Key)> isWidened,
                        platform::Arena& arena) {
  *this = {};
  const auto isScanned = [&](const abi::Slot& slot) {
    return slot.isAlwaysScanned() || (slot.kind == abi::StepKind::numbers && isWidened(slot.key));
  };
  bool hasAny = false;
  descriptor.forEachStep([&](const abi::Slot& slot) { hasAny = hasAny || isScanned(slot); });
  if (!hasAny) return true;
  elementSize_ = descriptor.size();
  cookie_ = descriptor.cookie();

  // Enough elements to end on a word, and to fill a word of bits.
  const std::size_t aligned = wordSize / std::gcd(elementSize_, wordSize);
  const std::size_t elements = roundUp(divideUp(bitsPerWord * wordSize, elementSize_), aligned);
  const std::size_t period = elements * elementSize_ / wordSize;
  auto* bits = static_cast<Bits*>(arena.allocate(divideUp(period, bitsPerWord) * sizeof(Bits)));
  if (!bits) return false;

  std::size_t count = 0;
  const auto add = [&](Range bytes) {
    if (bytes.size() < wordSize) return;
    isUnaligned_ = isUnaligned_ || bytes.size() > wordSize || bytes.begin % wordSize != 0;
    const std::size_t last = (bytes.end - wordSize + Sieve::topByte) / wordSize;
    for (std::size_t word = (bytes.begin + Sieve::topByte) / wordSize; word <= last; ++word) {
      count += bits[word / bitsPerWord] & bitAt(word) ? 0 : 1;
      bits[word / bitsPerWord] |= bitAt(word);
    }
  };
  // Neighbouring bytes are joined first, as a pointer may lie across two elements.
  Range run;
  descriptor.forEachSlot(elements, [&](const abi::Slot& slot) {
    const Range bytes{slot.offset, slot.offset + slot.size};
    if (!isScanned(slot)) return;
    if (slot.size == wordSize && slot.kind != abi::StepKind::bytes)
      add(bytes);
    else if (bytes.begin == run.end)
      run.end = bytes.end;
    else
      add(std::exchange(run, bytes));
  });
  add(run);
  if (count == 0) return true;

  bits_ = bits;
  period_ = period;
  isDense_ = count == period;
  firstWords_ = cookie_ / wordSize < bitsPerWord ? bits[0] << cookie_ / wordSize : 0;
  return true;
}

} // namespace gleaner::heap
