// The optimiser and the code generator may rewrite a loop over an array so that no register points into it: as the
// distance from another array, or with a base that is biased by the first index. A use of the array's own address
// after the loop keeps that where a pause finds it.
#include "emit/passes.hpp"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace gleaner::emit {
namespace {

using namespace llvm;

// A loop that follows links finds its objects as it goes, and must be able to let go of those behind it.
SetVector<Value*> arraysOf(const Loop& loop) {
  SetVector<Value*> arrays;
  for (BasicBlock* block : loop.blocks())
    for (Instruction& instruction : *block) {
      auto* element = dyn_cast<GetElementPtrInst>(&instruction);
      if (!element || element->getAddressSpace() != 0 || element->getPointerOperandType()->isVectorTy()) continue;
      SmallVector<const Value*> bases;
      getUnderlyingObjects(element->getPointerOperand(), bases);
      if (loop.hasLoopInvariantOperands(element) || bases.size() != 1 || !loop.isLoopInvariant(bases.front())) continue;
      if (isa<Argument, Instruction>(bases.front()) && !isa<AllocaInst>(bases.front()))
        arrays.insert(const_cast<Value*>(bases.front()));
    }
  return arrays;
}

} // namespace

PreservedAnalyses KeepBases::run(Function& function, FunctionAnalysisManager& analyses) {
  LoopInfo& loops = analyses.getResult<LoopAnalysis>(function);
  DominatorTree& dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  LLVMContext& context = function.getContext();
  InlineAsm* use = InlineAsm::get(FunctionType::get(Type::getVoidTy(context), {PointerType::getUnqual(context)}, false),
                                  "", "X", true);
  bool hasChanged = false;
  for (Loop* loop : loops.getLoopsInPreorder()) {
    SetVector<Value*> arrays = arraysOf(*loop);
    // What an outer loop keeps is alive throughout this one.
    arrays.remove_if(
        [&](const Value* array) { return loop->getParentLoop() && loop->getParentLoop()->isLoopInvariant(array); });
    if (arrays.empty()) continue;
    hasChanged = true;
    formDedicatedExitBlocks(loop, &dominators, &loops, nullptr, false);
    SmallVector<BasicBlock*> exits;
    loop->getUniqueExitBlocks(exits);
    for (BasicBlock* exit : exits)
      for (Value* array : arrays) {
        if (exit->isEHPad() || isa<UnreachableInst>(exit->getTerminator()) ||
            !dominators.dominates(array, &*exit->getFirstInsertionPt()))
          continue;
        CallInst* call = IRBuilder<>(exit, exit->getFirstInsertionPt()).CreateCall(use, {array});
        call->setDoesNotThrow();
        call->setOnlyAccessesInaccessibleMemory();
      }
  }
  return hasChanged ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

} // namespace gleaner::emit
