#include "emit/inline_bump.hpp"

#include <set>

#include "emit/runtime_calls.hpp"
#include "gleaner/abi/descriptor.hpp"
#include "gleaner/abi/entry_points.hpp"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"

namespace gleaner::emit {
namespace {

using namespace llvm;

// On x86-64, addresses in this space are relative to the thread pointer. So no thread's address is ever held in a
// register, and a fibre that resumes on another thread uses that thread's lane.
constexpr unsigned threadAddressSpace = 257;

// More stores than this are larger and slower than zeroing the whole cell.
constexpr std::size_t mostSingleStores = 8;

// Splits the call off into a block of its own. Returns the result, in a block that only the call leads to so far.
PHINode* isolate(CallBase& call) {
  BasicBlock* slow = call.getParent()->splitBasicBlock(&call, "gc.refill");
  BasicBlock* done = nullptr;
  if (auto* invoke = dyn_cast<InvokeInst>(&call)) {
    BasicBlock* next = invoke->getNormalDest();
    done = BasicBlock::Create(call.getContext(), "gc.done", slow->getParent(), next);
    IRBuilder<>(done).CreateBr(next);
    next->replacePhiUsesWith(slow, done);
    invoke->setNormalDest(done);
  } else {
    done = slow->splitBasicBlock(call.getNextNode(), "gc.done");
  }
  auto* object = PHINode::Create(call.getType(), 2, "gc.object", done->begin());
  call.replaceAllUsesWith(object);
  object->addIncoming(&call, slow);
  return object;
}

// The accesses are volatile for two reasons. Their order makes the path safe at every instruction. And the optimiser
// must not express one object's address as an offset from another's, which would hide it from the stack scan.
void emitBump(CallBase& call, PHINode& object, GlobalVariable& site) {
  BasicBlock* slow = call.getParent();
  BasicBlock* head = slow->getSinglePredecessor();
  head->getTerminator()->eraseFromParent();
  IRBuilder<> builder(head);
  builder.SetCurrentDebugLocation(call.getDebugLoc());

  LoadInst* offset = builder.CreateAlignedLoad(builder.getInt64Ty(), &site, Align(alignof(abi::Site)));
  offset->setAtomic(AtomicOrdering::Unordered);
  Value* lane = builder.CreateIntToPtr(offset, builder.getPtrTy(threadAddressSpace));
  Value* entry = builder.CreateLoad(builder.getPtrTy(), lane, true, "gc.entry");
  Value* cell = builder.CreateLoad(builder.getPtrTy(), entry, true, "gc.cell");

  BasicBlock* bump = BasicBlock::Create(call.getContext(), "gc.bump", head->getParent(), slow);
  builder.CreateCondBr(builder.CreateICmpNE(cell, entry), bump, slow,
                       MDBuilder(call.getContext()).createLikelyBranchWeights());
  builder.SetInsertPoint(bump);
  builder.CreateStore(builder.CreatePtrAdd(entry, builder.getInt64(abi::wordSize)), lane, true);
  const int forWriting = 1, intoEveryCache = 3, asData = 1;
  builder.CreateIntrinsic(Intrinsic::prefetch, {builder.getPtrTy()},
                          {builder.CreatePtrAdd(cell, builder.getInt64(abi::prefetchDistance)),
                           builder.getInt32(forWriting), builder.getInt32(intoEveryCache), builder.getInt32(asData)});
  builder.CreateBr(object.getParent());
  object.addIncoming(cell, bump);
}

// A cell keeps the words of its last tenant, which would keep garbage alive. With one store for each, dead-store
// elimination can drop those that the constructor makes needless.
void emitZeroing(PHINode& object, const abi::Descriptor& descriptor) {
  std::set<std::uint64_t> offsets;
  descriptor.forEachSlot(1, [&](const abi::Slot& slot) {
    if (slot.isAlwaysScanned() && slot.size >= abi::wordSize)
      for (std::uint64_t at = 0; at < slot.size; at += abi::wordSize)
        offsets.insert(slot.offset + std::min(at, slot.size - abi::wordSize));
  });

  IRBuilder<> builder(object.getParent(), object.getParent()->getFirstInsertionPt());
  const Align alignment(abi::wordSize); // All that the program's own operator new must give.
  if (offsets.size() > mostSingleStores) {
    builder.CreateMemSet(&object, builder.getInt8(0), descriptor.size(), alignment);
    return;
  }
  for (const std::uint64_t offset : offsets)
    builder.CreateAlignedStore(ConstantPointerNull::get(builder.getPtrTy()),
                               builder.CreateInBoundsPtrAdd(&object, builder.getInt64(offset)),
                               commonAlignment(alignment, offset));
}

// The marker reads a cell as an array, and a tiny type fits in its cell more than once.
void emitSlackZeroing(PHINode& object, const abi::Descriptor& descriptor, std::uint64_t cellSize) {
  bool isScanned = false;
  descriptor.forEachStep([&](const abi::Slot& slot) { isScanned = isScanned || slot.isAlwaysScanned(); });
  if (!isScanned || cellSize < 2 * descriptor.size()) return;
  IRBuilder<> builder(object.getIncomingBlock(1)->getTerminator());
  builder.CreateMemSet(builder.CreatePtrAdd(object.getIncomingValue(1), builder.getInt64(descriptor.size())),
                       builder.getInt8(0), cellSize - descriptor.size(), MaybeAlign());
}

} // namespace

bool tryInlineBump(CallBase& call, StringRef descriptorText) {
  const auto descriptor = abi::Descriptor::parse(descriptorText);
  const auto* size = dyn_cast<ConstantInt>(call.getArgOperand(0));
  if (!descriptor || !size || size->getZExtValue() != descriptor->size() || descriptor->cookie() != 0) return false;
  const std::uint64_t cellSize = abi::laneCellSize(descriptor->size(), descriptor->has(abi::Flag::endPointer));
  if (cellSize > abi::largestLaneCell) return false;

  GlobalVariable* site = siteFor(*call.getModule(), descriptorText);
  PHINode* object = isolate(call);
  emitBump(call, *object, *site);
  if (descriptor->has(abi::Flag::boehm)) { // Its refill may give null, and so does its own zeroing.
    IRBuilder<>(object->getIncomingBlock(1)->getTerminator())
        .CreateMemSet(object->getIncomingValue(1), ConstantInt::get(Type::getInt8Ty(call.getContext()), 0), cellSize,
                      Align(abi::granule));
    callRuntimeInstead(call, GLEANER_ABI("boehm_refill"), {site, call.getArgOperand(0)});
    return true;
  }
  emitZeroing(*object, *descriptor);
  emitSlackZeroing(*object, *descriptor, cellSize);

  // The unwinder restores only the registers that the C convention preserves, so a landing pad can rely on no more.
  const bool preserving = isa<CallInst>(call);
  CallBase* refill =
      callRuntimeInstead(call, preserving ? GLEANER_ABI("refill_preserving") : GLEANER_ABI("refill"), {site});
  refill->removeRetAttr(Attribute::NoAlias); // Or the zeroing would count as dead across a later collection.
  if (preserving) {
    refill->setCallingConv(CallingConv::PreserveMost);
    refill->getCalledFunction()->setCallingConv(CallingConv::PreserveMost);
  }
  return true;
}

} // namespace gleaner::emit
