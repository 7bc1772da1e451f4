#include "heap/program_flows.hpp"

#include <utility>

namespace gleaner::heap {

void ProgramFlows::solve() {
  if (std::exchange(isSolved_, true)) return;
  ++solutionCount_;
  fates_.clear();
  platform::PageVector<abi::Key> pending;
  abi::solveFlows({flows_.begin(), flows_.end()}, fates_, pending);
  pending.release();

  // A function that the plugin did not compile may return a number from any field.
  platform::AddressMap<bool> isDefined;
  const auto isKept = [&](const abi::Flow& flow) { return fates_.get(flow.producer).has(abi::Fate::kept); };
  for (const abi::Flow& flow : flows_)
    if (flow.kind == abi::Flow::Kind::defined && isKept(flow)) isDefined[flow.producer] = true;
  for (const abi::Flow& flow : flows_)
    if (flow.kind == abi::Flow::Kind::imported && isKept(flow) && !isDefined.get(flow.producer)) widensAll_ = true;
  isDefined.release();
}

} // namespace gleaner::heap
