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

  for (const abi::Flow& flow : flows_)
    if (flow.removesTag(flow.isFact() ? abi::Fate{} : fates_.get(flow.consumer), fates_.get(flow.producer)))
      removesTags_ = true;

  // A function that the plugin did not compile may return a number from any field.
  for (const abi::Flow& flow : flows_)
    if (flow.kind == abi::Flow::Kind::imported)
      if (const abi::Fate fate = fates_.get(flow.producer);
          fate.has(abi::Fate::kept) && !fate.isFrom(abi::Fate::compiled))
        widensAll_ = true;
}

} // namespace gleaner::heap
