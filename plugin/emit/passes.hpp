// The IR passes. The first two run before optimisation, and let LLVM remove allocations that do not escape. The
// third runs during it, and the others after it.
#pragma once

#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
}

namespace gleaner::emit {

struct LowerNotes : llvm::PassInfoMixin<LowerNotes> {
  static bool isRequired() { return true; }
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses);
};

struct PrepareAllocations : llvm::PassInfoMixin<PrepareAllocations> {
  static bool isRequired() { return true; }
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses);
};

struct DropNeedlessChecks : llvm::PassInfoMixin<DropNeedlessChecks> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);
};

struct KeepBases : llvm::PassInfoMixin<KeepBases> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);
};

struct WipeLocals : llvm::PassInfoMixin<WipeLocals> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);
};

struct ExpandAllocations : llvm::PassInfoMixin<ExpandAllocations> {
  static bool isRequired() { return true; }
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses);
};

void registerPasses(llvm::PassBuilder& builder);

} // namespace gleaner::emit
