#include "emit/queued_bytes.hpp"

#include "emit/exposure_checks.hpp"
#include "gleaner/abi/entry_points.hpp"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"

namespace gleaner::emit {
namespace {

using namespace llvm;

// A byte may otherwise be part of anything, and a loop could not keep the stream in registers. Returns its scope.
MDNode* setStreamsApart(Function& function) {
  MDBuilder metadata(function.getContext());
  MDNode* scope = MDNode::get(function.getContext(),
                              metadata.createAliasScope("gleaner.streams", metadata.createAliasScopeDomain("gleaner")));
  for (Instruction& access : instructions(function))
    if (isa<LoadInst, StoreInst>(access) && access.getMetadata(LLVMContext::MD_alias_scope) != scope)
      access.setMetadata(LLVMContext::MD_noalias,
                         MDNode::concatenate(access.getMetadata(LLVMContext::MD_noalias), scope));
  return scope;
}

Value* streamFor(IRBuilder<>& builder, abi::Key key) {
  auto* streams = cast<GlobalVariable>(builder.GetInsertBlock()->getModule()->getOrInsertGlobal(
      GLEANER_ABI("byte_streams"), ArrayType::get(builder.getInt64Ty(), sizeof abi::byteStreams / abi::wordSize)));
  streams->setThreadLocalMode(GlobalValue::InitialExecTLSModel);
  return builder.CreateInBoundsPtrAdd(builder.CreateThreadLocalAddress(streams),
                                      builder.getInt64(key % abi::byteStreamCount * sizeof(abi::ByteStream)));
}

} // namespace

void followQueuedByte(CallInst& note, abi::Key key) {
  // The assignment's value may go on to other stores. The earliest user comes last.
  StoreInst* store = nullptr;
  for (User* user : note.users())
    if (auto* each = dyn_cast<StoreInst>(user)) store = each;
  if (!store || store->getPointerAddressSpace() != 0) return;

  MDNode* scope = setStreamsApart(*note.getFunction());
  IRBuilder<> builder(store->getNextNode());
  builder.SetCurrentDebugLocation(store->getDebugLoc());
  Type* word = builder.getInt64Ty();
  Value* stream = streamFor(builder, key);
  const auto update = [&](std::size_t offset, function_ref<Value*(Value*)> change) {
    Value* field = builder.CreateInBoundsPtrAdd(stream, builder.getInt64(offset));
    LoadInst* before = builder.CreateLoad(word, field);
    Value* after = change(before);
    before->setMetadata(LLVMContext::MD_alias_scope, scope);
    builder.CreateStore(after, field)->setMetadata(LLVMContext::MD_alias_scope, scope);
    return after;
  };
  Value *at = builder.CreatePtrToInt(store->getPointerOperand(), word), *goesOn = nullptr;
  Value* latest = update(offsetof(abi::ByteStream, latest), [&](Value* bytes) {
    return builder.CreateIntrinsic(Intrinsic::fshr, {word},
                                   {builder.CreateZExt(&note, word), bytes, builder.getInt64(8)});
  });
  update(offsetof(abi::ByteStream, last), [&](Value* last) {
    goesOn = builder.CreateICmpEQ(builder.CreateAdd(last, builder.getInt64(1)), at);
    return at;
  });
  Value* cut =
      update(offsetof(abi::ByteStream, cut), [&](Value* start) { return builder.CreateSelect(goesOn, start, at); });
  continueIf(builder, builder.CreateICmpULT(builder.CreateSub(at, cut), builder.getInt64(abi::wordSize - 1)));
  continueIf(builder, mayBeInHeap(builder, latest));
  callUnseen(builder, GLEANER_ABI("keep_cut"), {latest});
}

} // namespace gleaner::emit
