#include "emit/start_up.hpp"

#include "analysis/notes.hpp"
#include "emit/runtime_calls.hpp"
#include "gleaner/abi/entry_points.hpp"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

namespace gleaner::emit {

using namespace llvm;

StartUp::StartUp(Module& module) : module_(module), flows_(module.getNamedGlobal(analysis::flowsSymbol)) {
  const auto* contents = flows_ ? dyn_cast<ConstantDataSequential>(flows_->getInitializer()) : nullptr;
  if (!contents) return;
  const StringRef bytes = contents->getRawDataValues();
  flowCount_ = bytes.size() / sizeof(abi::Flow);
  for (const abi::Flow& flow : ArrayRef(reinterpret_cast<const abi::Flow*>(bytes.data()), flowCount_))
    producers_.insert(flow.producer);
}

std::map<abi::Key, Value*> StartUp::takeMentionedFunctions() {
  std::map<abi::Key, Value*> functions;
  SmallVector<GlobalVariable*> subjects;
  for (GlobalVariable& subject : module_.globals()) {
    StringRef name = subject.getName();
    abi::Key key = 0;
    if (!name.consume_front(analysis::subjectPrefix) || name.getAsInteger(10, key)) continue;
    subjects.push_back(&subject);
    for (User* user : subject.users())
      if (auto* call = dyn_cast<CallBase>(user); call && !isa<IntrinsicInst>(call))
        functions[key] = call->getCalledOperand();
  }
  Function* never = module_.getFunction(analysis::neverSymbol);
  if (!never) return functions;
  SetVector<Function*> callers;
  for (CallBase* call : callsTo(*never)) {
    callers.insert(call->getFunction());
    call->replaceAllUsesWith(ConstantInt::getFalse(module_.getContext()));
    call->eraseFromParent();
  }
  never->eraseFromParent();
  for (Function* caller : callers) removeUnreachableBlocks(*caller);
  for (GlobalVariable* subject : subjects) {
    subject->replaceAllUsesWith(PoisonValue::get(subject->getType()));
    subject->eraseFromParent();
  }
  return functions;
}

// It also makes an object file that allocates nothing depend on the runtime and its version.
void StartUp::emit() {
  constexpr int beforeTheProgramsOwn = 100;
  IRBuilder<> builder(module_.getContext());
  const std::map<abi::Key, Value*> functions = takeMentionedFunctions();
  auto* constructor =
      cast<Function>(module_.getOrInsertFunction(GLEANER_ABI("attach"), builder.getVoidTy()).getCallee());
  if (flowCount_ > 0 || !functions.empty()) {
    constructor = Function::Create(constructor->getFunctionType(), Function::InternalLinkage, "gleaner.start", module_);
    constructor->setDoesNotThrow();
    builder.SetInsertPoint(BasicBlock::Create(module_.getContext(), "", constructor));
    if (flowCount_ > 0) callRuntime(builder, GLEANER_ABI("add_flows"), {flows_, builder.getInt64(flowCount_)});
    for (const auto [key, function] : functions)
      callRuntime(builder, GLEANER_ABI("define_function"), {builder.getInt32(key), function});
    builder.CreateRetVoid();
  }
  if (flows_) {
    flows_->setConstant(true);
    removeFromUsedLists(module_, [&](const Constant* used) { return used == flows_; });
  }
  appendToGlobalCtors(module_, constructor, beforeTheProgramsOwn);
}

} // namespace gleaner::emit
