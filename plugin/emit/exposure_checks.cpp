#include "emit/exposure_checks.hpp"

#include "emit/runtime_calls.hpp"
#include "gleaner/abi/entry_points.hpp"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

namespace gleaner::emit {
namespace {

using namespace llvm;
using analysis::Side;

Value* isLarge(IRBuilder<>& builder, Value* word) {
  return builder.CreateICmpNE(word,
                              builder.CreateSExt(builder.CreateTrunc(word, builder.getInt32Ty()), word->getType()));
}

// Conversions and other notes come between an operand and its operation. Before a pointer moves, its offset may be
// negated or scaled.
Instruction* operationOn(Value& value, bool isOfPointer) {
  for (User* user : value.users()) {
    const bool isArithmetic = isa<BinaryOperator, WithOverflowInst>(user);
    if (isOfPointer ? isa<GetElementPtrInst>(user) : isArithmetic && user->getOperand(0)->getType()->isIntegerTy(64))
      return cast<Instruction>(user);
    const auto* call = dyn_cast<CallInst>(user);
    if (isa<CastInst>(user) || (call && isNote(call->getCalledOperand())) || (isOfPointer && isArithmetic))
      if (Instruction* operation = operationOn(*user, isOfPointer)) return operation;
  }
  return nullptr;
}

// Clang passes the operand through a temporary, to one instruction for each memory order that it may have.
void findAtomicUpdates(Value& operand, SmallVectorImpl<AtomicRMWInst*>& updates) {
  for (User* user : operand.users()) {
    auto* store = dyn_cast<StoreInst>(user);
    if (auto* update = dyn_cast<AtomicRMWInst>(user))
      updates.push_back(update);
    else if (isa<LoadInst, CastInst>(user))
      findAtomicUpdates(*user, updates);
    else if (store && store->getValueOperand() == &operand && isa<AllocaInst>(store->getPointerOperand()))
      findAtomicUpdates(*store->getPointerOperand(), updates);
  }
}

void checkUpdate(AtomicRMWInst& update, Side side, abi::Key key) {
  IRBuilder<> builder(update.getNextNode());
  builder.SetCurrentDebugLocation(update.getDebugLoc());
  checkExposure(builder, key, side == Side::left ? &update : update.getValOperand(),
                buildAtomicRMWValue(update.getOperation(), builder, &update, update.getValOperand()));
}

void checkOperand(Instruction& operation, Side side, abi::Key key) {
  IRBuilder<> builder(operation.getNextNode());
  builder.SetCurrentDebugLocation(operation.getDebugLoc());
  const auto* checked = dyn_cast<WithOverflowInst>(&operation);
  Value *operand = operation.getOperand(side == Side::right), *other = operation.getOperand(side == Side::left);
  Value* result = checked ? builder.CreateExtractValue(&operation, 0) : &operation;
  // The distance between two addresses in one block hides neither.
  if ((checked ? checked->getBinaryOp() : operation.getOpcode()) == Instruction::Sub)
    result = builder.CreateSelect(isLarge(builder, result), result, other);
  checkExposure(builder, key, operand, result);
}

} // namespace

void continueIf(IRBuilder<>& builder, Value* condition) {
  const DebugLoc location = builder.getCurrentDebugLocation();
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, builder.GetInsertPoint(), false,
                                                   MDBuilder(builder.getContext()).createUnlikelyBranchWeights()));
  builder.SetCurrentDebugLocation(location);
}

// An interpreter computes with its words all the time, and few of them are addresses.
Value* mayBeInHeap(IRBuilder<>& builder, Value* word) {
  Module& module = *builder.GetInsertBlock()->getModule();
  Value* bounds = module.getOrInsertGlobal(GLEANER_ABI("heap_bounds"), ArrayType::get(word->getType(), 2));
  const auto load = [&](std::size_t offset) {
    return builder.CreateLoad(word->getType(), builder.CreateInBoundsPtrAdd(bounds, builder.getInt64(offset)));
  };
  Value* shifted = builder.CreateShl(builder.CreateSub(word, load(offsetof(abi::HeapBounds, base))), abi::tagBits);
  return builder.CreateICmpULT(shifted, load(offsetof(abi::HeapBounds, shiftedSize)));
}

CallInst* callUnseen(IRBuilder<>& builder, StringRef symbol, ArrayRef<Value*> arguments) {
  CallInst* call = callRuntime(builder, symbol, arguments);
  call->addFnAttr(Attribute::WillReturn);
  call->setCallingConv(CallingConv::PreserveMost);
  call->getCalledFunction()->setCallingConv(CallingConv::PreserveMost);
  call->setOnlyAccessesInaccessibleMemory();
  return call;
}

CallInst* checkExposure(IRBuilder<>& builder, abi::Key key, Value* object, Value* other) {
  Module& module = *builder.GetInsertBlock()->getModule();
  GlobalVariable* exposure = exposureFor(module, key);
  const auto load = [&](Value* address) {
    LoadInst* word = builder.CreateAlignedLoad(builder.getInt32Ty(), address, Align(4));
    word->setAtomic(AtomicOrdering::Unordered);
    return word;
  };
  continueIf(builder, builder.CreateICmpNE(load(exposure), load(module.getOrInsertGlobal(GLEANER_ABI("flow_version"),
                                                                                         builder.getInt32Ty()))));
  if (object->getType()->isIntegerTy(64)) continueIf(builder, mayBeInHeap(builder, object));

  const auto asPointer = [&](Value* word) { return builder.CreateBitOrPointerCast(word, builder.getPtrTy()); };
  const std::array<Value*, 3> arguments{exposure, asPointer(object),
                                        other ? asPointer(other) : ConstantPointerNull::get(builder.getPtrTy())};
  // A stale `quietIn` only costs another call.
  return callUnseen(builder, GLEANER_ABI("expose"), arguments);
}

bool checkArithmetic(CallInst& note, analysis::Note kind, abi::Key key, const StartUp& startUp) {
  if (kind == analysis::Note::offset) {
    // A pointer is the old value of `p--`.
    Value* operand = note.getType()->isPointerTy() ? note.getArgOperand(0) : &note;
    Instruction* move = startUp.mentions(key) ? operationOn(*operand, true) : nullptr;
    if (!move) return false;
    // It may leave its object, after all.
    cast<GetElementPtrInst>(move)->setNoWrapFlags(GEPNoWrapFlags::none());
    IRBuilder<> builder(move->getNextNode());
    builder.SetCurrentDebugLocation(move->getDebugLoc());
    checkExposure(builder, key, move->getOperand(0), move)->addFnAttr(Attribute::get(note.getContext(), checksMove));
    return true;
  }
  const auto isWanted = [&](Side side) { return startUp.mentions(analysis::keyOfOperand(key, side)); };
  if (!isWanted(Side::left) && !isWanted(Side::right)) return false;
  Instruction* const operation = operationOn(note, false);
  SmallVector<AtomicRMWInst*> updates;
  if (!operation) findAtomicUpdates(note, updates);
  for (const Side side : {Side::left, Side::right}) {
    if (!isWanted(side)) continue;
    const abi::Key own = analysis::keyOfOperand(key, side);
    if (operation) checkOperand(*operation, side, own);
    for (AtomicRMWInst* update : updates) checkUpdate(*update, side, own);
  }
  return true;
}

} // namespace gleaner::emit
