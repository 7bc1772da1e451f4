// The flows of every translation unit loaded so far, and what follows from them. Guarded by the heap's lock.
#pragma once

#include <string_view>

#include "gleaner/abi/flows.hpp"
#include "platform/address_map.hpp"

namespace gleaner::heap {

class ProgramFlows {
public:
  // A library that is loaded again and again brings the same flows each time.
  void add(std::span<const abi::Flow> flows) {
    const std::string_view unit(reinterpret_cast<const char*>(flows.data()), flows.size_bytes());
    Range& known = units_[std::hash<std::string_view>()(unit) | 1];
    if (unit == std::string_view(reinterpret_cast<const char*>(flows_.begin()) + known.begin, known.size())) return;
    known = {flows_.bytes().size(), flows_.bytes().size() + unit.size()};
    flows_.append(flows);
    isSolved_ = false;
  }

  // A program that neither collects nor converts a pointer never pays for this.
  void solve();

  // As of the last solution.
  bool isWidened(abi::Key place) const { return widensAll_ || fates_.get(place).has(abi::Fate::kept); }
  bool isHidden(abi::Key exposure) const { return fates_.get(exposure).isHidden(); }
  bool mayRemoveTags() const { return widensAll_ || removesTags_; }
  std::size_t solutionCount() const { return solutionCount_; }

private:
  platform::PageVector<abi::Flow> flows_;
  platform::AddressMap<Range> units_; // By hash: the bytes of `flows_` that came from each.
  platform::AddressMap<abi::Fate> fates_;
  std::size_t solutionCount_ = 0;
  bool isSolved_ = true, widensAll_ = false, removesTags_ = false;
};

} // namespace gleaner::heap
