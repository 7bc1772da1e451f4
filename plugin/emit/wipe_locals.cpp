// A variable stays in its frame after its scope has ended, and a pause would take its pointers for roots. So a function
// that works in phases would keep the data of the last phase all through the next.
#include "emit/passes.hpp"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

namespace gleaner::emit {
namespace {

using namespace llvm;

// A larger one is a buffer, of which the program may have used little.
constexpr std::uint64_t mostBytes = 256;

bool holdsPointer(const Type* type) { return type->isPointerTy() || any_of(type->subtypes(), holdsPointer); }

bool mayAllocate(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call && !isa<IntrinsicInst>(call) && !call->onlyReadsMemory() && !call->isInlineAsm();
}

bool mayAllocateIn(const BasicBlock* block) { return any_of(*block, mayAllocate); }

// Those from which the function may yet enter a loop that allocates. Most frames do not last long enough to matter.
df_iterator_default_set<const BasicBlock*> blocksBeforeLongWork(const LoopInfo& loops) {
  df_iterator_default_set<const BasicBlock*> before;
  for (const Loop* loop : loops.getLoopsInPreorder())
    if (any_of(loop->blocks(), mayAllocateIn))
      for (const BasicBlock* entry : predecessors(loop->getHeader()))
        if (!loop->contains(entry))
          for (const BasicBlock* block : inverse_depth_first_ext(entry, before)) before.insert(block);
  return before;
}

void wipeBefore(IntrinsicInst& end) {
  auto* variable = dyn_cast<AllocaInst>(end.getArgOperand(end.arg_size() - 1));
  if (!variable || !holdsPointer(variable->getAllocatedType())) return;
  const std::optional<TypeSize> size = variable->getAllocationSize(end.getDataLayout());
  if (!size || *size > mostBytes) return;
  IRBuilder<> builder(&end);
  builder.CreateLifetimeStart(variable); // On a path where it never began, another variable could have its place.
  builder.CreateMemSet(variable, builder.getInt8(0), *size, variable->getAlign(), true);
}

} // namespace

PreservedAnalyses WipeLocals::run(Function& function, FunctionAnalysisManager& analyses) {
  const auto beforeLongWork = blocksBeforeLongWork(analyses.getResult<LoopAnalysis>(function));
  for (BasicBlock& block : function)
    if (beforeLongWork.contains(&block) || function.getName() == "main")
      for (Instruction& instruction : block)
        if (auto* end = dyn_cast<IntrinsicInst>(&instruction); end && end->getIntrinsicID() == Intrinsic::lifetime_end)
          wipeBefore(*end);
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}

} // namespace gleaner::emit
