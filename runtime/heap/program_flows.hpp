// The flows of every translation unit loaded so far, and what follows from them. Guarded by the heap's lock.
#pragma once

#include "gleaner/abi/flows.hpp"
#include "platform/address_map.hpp"

namespace gleaner::heap {

class ProgramFlows {
public:
  void add(std::span<const abi::Flow> flows) {
    flows_.replace({flows_.end(), 0}, flows);
    isSolved_ = false;
  }

  // A program that neither collects nor converts a pointer never pays for this.
  void solve();

  // As of the last solution.
  bool isWidened(abi::Key place) const { return widensAll_ || fates_.get(place).has(abi::Fate::kept); }
  bool isHidden(abi::Key exposure) const { return fates_.get(exposure).isHidden(); }
  std::size_t solutionCount() const { return solutionCount_; }

private:
  platform::PageVector<abi::Flow> flows_;
  platform::AddressMap<abi::Fate> fates_;
  std::size_t solutionCount_ = 0;
  bool isSolved_ = true, widensAll_ = false;
};

} // namespace gleaner::heap
