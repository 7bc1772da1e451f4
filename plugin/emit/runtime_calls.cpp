#include "emit/runtime_calls.hpp"

#include "gleaner/abi/entry_points.hpp"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/MD5.h"

namespace gleaner::emit {

using namespace llvm;

GlobalVariable* siteFor(Module& module, StringRef descriptor) {
  const std::string name = GLEANER_ABI("site.") + toHex(MD5::hash(arrayRefFromStringRef(descriptor)), true);
  if (GlobalVariable* existing = module.getNamedGlobal(name)) return existing;

  LLVMContext& context = module.getContext();
  Constant* header = Constant::getNullValue(ArrayType::get(Type::getInt8Ty(context), sizeof(abi::Site)));
  Constant* contents = ConstantStruct::getAnon({header, ConstantDataArray::getString(context, descriptor)});
  auto* site = new GlobalVariable(module, contents->getType(), false, GlobalValue::LinkOnceODRLinkage, contents, name);
  site->setComdat(module.getOrInsertComdat(name));
  site->setVisibility(GlobalValue::HiddenVisibility);
  site->setAlignment(Align(alignof(abi::Site)));
  return site;
}

CallBase* callRuntimeInstead(CallBase& call, StringRef symbol, ArrayRef<Value*> arguments) {
  const auto types = map_to_vector(arguments, [](const Value* argument) { return argument->getType(); });
  FunctionCallee callee =
      call.getModule()->getOrInsertFunction(symbol, FunctionType::get(call.getType(), types, false));
  // Saves a jump, and lazy binding would overwrite registers that the callee promises to preserve.
  cast<Function>(callee.getCallee())->addFnAttr(Attribute::NonLazyBind);

  IRBuilder<> builder(&call);
  CallBase* replacement = nullptr;
  if (const auto* invoke = dyn_cast<InvokeInst>(&call))
    replacement = builder.CreateInvoke(callee, invoke->getNormalDest(), invoke->getUnwindDest(), arguments);
  else
    replacement = builder.CreateCall(callee, arguments);
  replacement->addRetAttrs(AttrBuilder(call.getContext(), call.getAttributes().getRetAttrs()));
  if (call.doesNotThrow()) replacement->setDoesNotThrow();
  call.replaceAllUsesWith(replacement);
  call.eraseFromParent();
  return replacement;
}

SmallVector<CallBase*> callsTo(Function& function) {
  SmallVector<CallBase*> calls;
  for (const Use& use : function.uses())
    if (auto* call = dyn_cast<CallBase>(use.getUser()); call && call->isCallee(&use)) calls.push_back(call);
  return calls;
}

} // namespace gleaner::emit
