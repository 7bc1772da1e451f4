#include "emit/passes.hpp"

#include "llvm/Passes/PassBuilder.h"

namespace gleaner::emit {

using namespace llvm;

void registerPasses(PassBuilder& builder) {
  builder.registerPipelineStartEPCallback([](ModulePassManager& passes, OptimizationLevel) {
    passes.addPass(LowerNotes());
    passes.addPass(PrepareAllocations());
  });
  builder.registerScalarOptimizerLateEPCallback(
      [](FunctionPassManager& passes, OptimizationLevel) { passes.addPass(DropNeedlessChecks()); });
  // Any earlier, and allocations that stop escaping once they are inlined would stay.
  builder.registerOptimizerLastEPCallback([](ModulePassManager& passes, OptimizationLevel, auto...) {
    passes.addPass(createModuleToFunctionPassAdaptor(KeepBases()));
    passes.addPass(createModuleToFunctionPassAdaptor(WipeLocals()));
    passes.addPass(ExpandAllocations());
  });
}

} // namespace gleaner::emit
