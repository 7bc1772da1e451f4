#include "emit/passes.hpp"

#include "llvm/Passes/PassBuilder.h"

namespace gleaner::emit {

using namespace llvm;

void registerPasses(PassBuilder& builder) {
  builder.registerPipelineStartEPCallback(
      [](ModulePassManager& passes, OptimizationLevel) { passes.addPass(PrepareAllocations()); });
  // Any earlier, and allocations that stop escaping once they are inlined would stay.
  builder.registerOptimizerLastEPCallback(
      [](ModulePassManager& passes, OptimizationLevel, ThinOrFullLTOPhase) { passes.addPass(ExpandAllocations()); });
}

} // namespace gleaner::emit
