#include "heap/pointer_map.hpp"

#include <numeric>

#include "base/report.hpp"

namespace gleaner::heap {
namespace {

[[noreturn]] void refuseDescriptor() { fatal("an object file holds a malformed descriptor: rebuild it"); }

} // namespace

abi::Descriptor parseDescriptor(std::string_view text) {
  const auto descriptor = abi::Descriptor::parse(text);
  if (!descriptor) refuseDescriptor();
  return *descriptor;
}

bool PointerMap::expand(const abi::Descriptor& descriptor, platform::Arena& arena) {
  *this = {};
  if (descriptor.isPointerFree()) return true;
  elementSize_ = descriptor.size();
  cookie_ = descriptor.cookie();

  // Enough elements to end on a word, and to fill a word of bits.
  const std::size_t aligned = wordSize / std::gcd(elementSize_, wordSize);
  const std::size_t elements = roundUp(divideUp(bitsPerWord * wordSize, elementSize_), aligned);
  const std::size_t bytes = elements * elementSize_;

  if (!descriptor.forEachWord(aligned, [&](std::size_t offset) {
        if (offset % wordSize != 0) unit_ = 1;
      }))
    refuseDescriptor();

  const std::size_t period = bytes / unit_;
  auto* bits = static_cast<Bits*>(arena.allocate(divideUp(period, bitsPerWord) * sizeof(Bits)));
  if (!bits) return false;
  std::size_t count = 0;
  descriptor.forEachWord(elements, [&](std::size_t offset) {
    Bits& word = bits[offset / unit_ / bitsPerWord];
    count += word & bitAt(offset / unit_) ? 0 : 1;
    word |= bitAt(offset / unit_);
  });
  if (count == 0) return true;

  bits_ = bits;
  period_ = period;
  isDense_ = unit_ == wordSize && count == period;
  firstWords_ = cookie_ / wordSize < bitsPerWord ? bits[0] << cookie_ / wordSize : 0;
  return true;
}

} // namespace gleaner::heap
