// The two IR passes. The first lets LLVM remove allocations that do not escape; the second expands those that remain.
#pragma once

#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
}

namespace gleaner::emit {

struct PrepareAllocations : llvm::PassInfoMixin<PrepareAllocations> {
  static bool isRequired() { return true; }
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses);
};

struct ExpandAllocations : llvm::PassInfoMixin<ExpandAllocations> {
  static bool isRequired() { return true; }
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses);
};

void registerPasses(llvm::PassBuilder& builder);

} // namespace gleaner::emit
