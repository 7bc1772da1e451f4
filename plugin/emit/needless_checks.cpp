// A moved pointer that is read or written through at once is still in its object. Often only inlining shows that.
#include "emit/exposure_checks.hpp"
#include "emit/passes.hpp"
#include "gleaner/abi/entry_points.hpp"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

namespace gleaner::emit {
namespace {

using namespace llvm;

// The check has a block of its own, and the program goes on in the next.
bool isFollowedByAccess(const CallInst& check, const Value* pointer) {
  constexpr std::size_t mostLooks = 32;
  const BasicBlock* next = check.getParent()->getSingleSuccessor();
  if (!next || !isa<BranchInst>(check.getNextNode())) return false;
  for (const auto [looks, instruction] : enumerate(*next)) {
    if (getLoadStorePointerOperand(&instruction) == pointer) return true;
    if (looks == mostLooks || &instruction == pointer || !isGuaranteedToTransferExecutionToSuccessor(&instruction))
      break;
  }
  return false;
}

} // namespace

PreservedAnalyses DropNeedlessChecks::run(Function& function, FunctionAnalysisManager&) {
  if (!function.getParent()->getFunction(GLEANER_ABI("expose"))) return PreservedAnalyses::all();
  bool hasChanged = false;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* check = dyn_cast<CallInst>(&instruction);
    if (!check || !check->hasFnAttr(checksMove) || !isFollowedByAccess(*check, check->getArgOperand(2))) continue;
    check->eraseFromParent();
    hasChanged = true;
  }
  return hasChanged ? PreservedAnalyses::allInSet<CFGAnalyses>() : PreservedAnalyses::all();
}

} // namespace gleaner::emit
