#include "heap/program_flows.hpp"

#include <utility>

namespace gleaner::heap {

void ProgramFlows::solve() {
  if (std::exchange(isSolved_, true)) return;
  ++solutionCount_;
  solver_.solve([&](const abi::Flow& flow, abi::Fate later, abi::Fate own) {
    removesTags_ = removesTags_ || flow.removesTag(later, own);
    // A function that the plugin did not compile may return a number from any field.
    if (flow.kind == abi::Flow::Kind::imported && own.has(abi::Fate::kept) && !own.isFrom(abi::Fate::compiled))
      widensAll_ = true;
  });
}

} // namespace gleaner::heap
