#include "emit/dropped_elements.hpp"

#include "emit/runtime_calls.hpp"
#include "gleaner/abi/entry_points.hpp"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/EscapeEnumerator.h"

namespace gleaner::emit {

using namespace llvm;

// The libraries destroy one element with destroy(allocator, pointer), and a range with (first, last, allocator).
void wipeDestroyed(Function& function, std::uint64_t elementSize) {
  SmallVector<CallBase*> calls;
  for (Instruction& instruction : instructions(function))
    if (auto* call = dyn_cast<CallBase>(&instruction); call && call->getCalledFunction() && call->arg_size() >= 2)
      calls.push_back(call);
  IRBuilder<> builder(function.getContext());
  for (CallBase* call : calls) {
    const StringRef name = call->getCalledFunction()->getName();
    const bool isOne = name.contains("allocator_traits") && name.contains("7destroy");
    const bool isRange = name.starts_with("_ZSt8_Destroy"), isOfDeque = name.contains("15_M_destroy_dataE");
    if (!isOne && !isRange && !isOfDeque) continue;
    auto* invoke = dyn_cast<InvokeInst>(call);
    builder.SetInsertPoint(invoke ? SplitEdge(invoke->getParent(), invoke->getNormalDest())->getFirstInsertionPt()
                                  : std::next(call->getIterator()));
    Value *first = call->getArgOperand(0), *second = call->getArgOperand(1);
    if (isOfDeque)
      callRuntime(builder, GLEANER_ABI("wipe_deque"), {second, call->getArgOperand(2)});
    else if (isOne && second->getType()->isPointerTy())
      builder.CreateMemSet(second, builder.getInt8(0), elementSize, MaybeAlign());
    else if (isRange && !name.contains("_Deque_iterator") && !name.contains("_Pointer_adapter") &&
             call->arg_size() == 3)
      builder.CreateMemSet(first, builder.getInt8(0), builder.CreatePtrDiff(builder.getInt8Ty(), second, first),
                           MaybeAlign());
  }
}

void wipePastCount(Function& function, std::uint64_t elementSize, StringRef text) {
  unsigned offset = 0, bits = 0, containers = 0;
  for (unsigned* number : {&offset, &bits, &containers}) (text = text.ltrim()).consumeInteger(10, *number);
  for (Argument& container : make_range(function.arg_begin(), function.arg_begin() + containers)) {
    const auto bytesInUse = [&](IRBuilder<>& at) {
      Value* count = at.CreateLoad(at.getIntNTy(bits), at.CreateConstGEP1_32(at.getInt8Ty(), &container, offset));
      return at.CreateMul(at.CreateZExt(count, at.getInt64Ty()), at.getInt64(elementSize));
    };
    IRBuilder<> entry(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Value* before = bytesInUse(entry);
    for (EscapeEnumerator exits(function, "gc.shrink", false); IRBuilder<>* exit = exits.Next();) {
      Value* after = bytesInUse(*exit);
      exit->CreateMemSet(exit->CreatePtrAdd(&container, after), exit->getInt8(0),
                         exit->CreateBinaryIntrinsic(Intrinsic::usub_sat, before, after), MaybeAlign());
    }
  }
}

} // namespace gleaner::emit
