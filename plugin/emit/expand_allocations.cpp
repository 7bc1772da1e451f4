#include "emit/allocator.hpp"
#include "emit/inline_bump.hpp"
#include "emit/own_copies.hpp"
#include "emit/passes.hpp"
#include "emit/runtime_calls.hpp"
#include "gleaner/abi/malloc_family.hpp"
#include "model/layout.hpp"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/Transforms/Scalar/DeadStoreElimination.h"

namespace gleaner::emit {
namespace {

using namespace llvm;

// A small block of constant size, such as a coroutine's frame, is described as one element so that it is inlined.
std::string untypedDescriptor(const CallBase& call, const Allocator& allocator) {
  const auto* size = dyn_cast<ConstantInt>(call.getArgOperand(0));
  const bool isSmall = size && !size->isZero() && size->getZExtValue() < abi::largestLaneCell;
  return model::writeDescriptor(
      model::Layout::storage(isSmall ? size->getZExtValue() : 1),
      {.isArray = true, .arrayOperator = allocator.arrayOperator, .nothrow = allocator.nothrow}, "untyped");
}

// Outside a loop, a global's initialiser runs once.
bool wantsSpeed(CallBase& call) {
  const Function& caller = *call.getFunction();
  if (caller.hasOptNone() || caller.hasMinSize() || caller.hasFnAttribute(Attribute::Cold)) return false;
  BasicBlock* block = call.getParent();
  SmallVector<BasicBlock*> next(successors(block));
  return caller.getSection() != ".text.startup" ||
         (!next.empty() && isPotentiallyReachableFromMany(next, block, nullptr));
}

// Returns whether the allocation became inline.
bool expand(CallBase& call, const Allocator& allocator) {
  const std::string descriptor =
      allocator.descriptor.empty() ? untypedDescriptor(call, allocator) : allocator.descriptor.str();
  const bool mayInline = !allocator.aligned && (!allocator.nothrow || allocator.boehm);
  if (wantsSpeed(call) && mayInline && tryInlineBump(call, descriptor)) return true;

  Value* site = siteFor(*call.getModule(), descriptor);
  if (allocator.aligned)
    callRuntimeInstead(call, GLEANER_ABI("allocate_aligned"), {site, call.getArgOperand(0), call.getArgOperand(1)});
  else
    callRuntimeInstead(call, allocator.boehm ? GLEANER_ABI("boehm_allocate") : GLEANER_ABI("allocate"),
                       {site, call.getArgOperand(0)});
  return false;
}

void useCollectedMalloc(Module& module) {
  for (const abi::Twin& twin : abi::twins)
    if (Function* original = module.getFunction(twin.original); original && original->isDeclarationForLinker())
      original->replaceAllUsesWith(
          module.getOrInsertFunction(twin.collected, original->getFunctionType(), original->getAttributes())
              .getCallee());
}

// A library built without the plugin must not get ours,
// whose descriptors know nothing of its casts, nor we the library's, whose blocks are manual. So those that allocate,
// or call one that does, take a name of their own.
void giveOwnName(Function& function) {
  function.setName(function.getName() + ".gc");
  if (function.hasComdat()) function.setComdat(function.getParent()->getOrInsertComdat(function.getName()));
}

} // namespace

PreservedAnalyses ExpandAllocations::run(Module& module, ModuleAnalysisManager& analyses) {
  auto& functionAnalyses = analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
  SetVector<Function*> withZeroing;
  for (Function& function : make_early_inc_range(module)) {
    const auto allocator = Allocator::recognise(function);
    if (!allocator) continue;
    for (CallBase* call : callsTo(function))
      if (Function* caller = call->getFunction(); expand(*call, *allocator)) withZeroing.insert(caller);
    if (function.use_empty()) {
      functionAnalyses.clear(function, function.getName());
      function.eraseFromParent();
    }
  }
  useCollectedMalloc(module);
  SetVector<Function*> entryPoints;
  for (Function& function : module)
    if (function.isDeclaration() && function.getName().starts_with("gleaner_") &&
        function.getReturnType()->isPointerTy())
      entryPoints.insert(&function);
  keepCopiesApart(std::move(entryPoints), giveOwnName);
  for (Function* function : withZeroing) {
    functionAnalyses.invalidate(*function, PreservedAnalyses::none());
    DSEPass().run(*function, functionAnalyses);
  }
  return PreservedAnalyses::none();
}

} // namespace gleaner::emit
