// The flows of every translation unit loaded so far, and what follows from them. Guarded by the heap's lock.
#pragma once

#include <string_view>

#include "gleaner/abi/flow_solver.hpp"
#include "platform/address_map.hpp"

namespace gleaner::heap {

class ProgramFlows {
public:
  // A library that is loaded again and again brings the same flows each time.
  void add(std::span<const abi::Flow> flows) {
    const std::string_view unit(reinterpret_cast<const char*>(flows.data()), flows.size_bytes());
    platform::PageVector<abi::Flow>& all = solver_.flows;
    Range& known = units_[std::hash<std::string_view>()(unit) | 1];
    if (unit == std::string_view(reinterpret_cast<const char*>(all.begin()) + known.begin, known.size())) return;
    known = {all.bytes().size(), all.bytes().size() + unit.size()};
    all.append(flows);
    isSolved_ = false;
  }

  // A program that neither collects nor converts a pointer never pays for this.
  void solve();

  // As of the last solution.
  bool isWidened(abi::Key place) const { return widensAll_ || solver_.fates.get(place).has(abi::Fate::kept); }
  bool isHidden(abi::Key exposure) const { return solver_.fates.get(exposure).isHidden(); }
  bool mayRemoveTags() const { return widensAll_ || removesTags_; }
  std::size_t solutionCount() const { return solutionCount_; }

private:
  abi::FlowSolver<platform::PageVector, platform::AddressMap<abi::Fate>> solver_;
  platform::AddressMap<Range> units_; // By hash: the bytes of the flows that came from each.
  std::size_t solutionCount_ = 0;
  bool isSolved_ = true, widensAll_ = false, removesTags_ = false;
};

} // namespace gleaner::heap
