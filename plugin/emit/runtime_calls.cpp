#include "emit/runtime_calls.hpp"

#include "gleaner/abi/entry_points.hpp"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MD5.h"

namespace gleaner::emit {

using namespace llvm;

namespace {

GlobalVariable* sharedInModule(Module& module, const std::string& name, Constant* contents, Align alignment) {
  if (GlobalVariable* existing = module.getNamedGlobal(name)) return existing;
  auto* global =
      new GlobalVariable(module, contents->getType(), false, GlobalValue::LinkOnceODRLinkage, contents, name);
  global->setComdat(module.getOrInsertComdat(name));
  global->setVisibility(GlobalValue::HiddenVisibility);
  global->setAlignment(alignment);
  global->setExternallyInitialized(true); // The runtime writes it, whatever a call's attributes say.
  return global;
}

FunctionCallee runtimeFunction(Module& module, StringRef symbol, Type* result, ArrayRef<Value*> arguments) {
  const auto types = map_to_vector(arguments, [](const Value* argument) { return argument->getType(); });
  FunctionCallee callee = module.getOrInsertFunction(symbol, FunctionType::get(result, types, false));
  // Saves a jump, and lazy binding would overwrite registers that the callee promises to preserve.
  cast<Function>(callee.getCallee())->addFnAttr(Attribute::NonLazyBind);
  return callee;
}

} // namespace

GlobalVariable* siteFor(Module& module, StringRef descriptor) {
  LLVMContext& context = module.getContext();
  Constant* header = Constant::getNullValue(ArrayType::get(Type::getInt8Ty(context), sizeof(abi::Site)));
  return sharedInModule(module, GLEANER_ABI("site.") + toHex(MD5::hash(arrayRefFromStringRef(descriptor)), true),
                        ConstantStruct::getAnon({header, ConstantDataArray::getString(context, descriptor)}),
                        Align(alignof(abi::Site)));
}

GlobalVariable* exposureFor(Module& module, abi::Key key) {
  return sharedInModule(module, GLEANER_ABI("exposure.") + utohexstr(key),
                        ConstantDataArray::get(module.getContext(), ArrayRef<std::uint32_t>{0, 0, key}),
                        Align(alignof(abi::Exposure)));
}

CallInst* callRuntime(IRBuilderBase& builder, StringRef symbol, ArrayRef<Value*> arguments, Type* result) {
  Module& module = *builder.GetInsertBlock()->getModule();
  CallInst* call =
      builder.CreateCall(runtimeFunction(module, symbol, result ? result : builder.getVoidTy(), arguments), arguments);
  call->setDoesNotThrow();
  return call;
}

CallBase* callRuntimeInstead(CallBase& call, StringRef symbol, ArrayRef<Value*> arguments) {
  const FunctionCallee callee = runtimeFunction(*call.getModule(), symbol, call.getType(), arguments);
  IRBuilder<> builder(&call);
  CallBase* replacement = nullptr;
  if (const auto* invoke = dyn_cast<InvokeInst>(&call))
    replacement = builder.CreateInvoke(callee, invoke->getNormalDest(), invoke->getUnwindDest(), arguments);
  else
    replacement = builder.CreateCall(callee, arguments);
  for (const Attribute attribute : call.getAttributes().getRetAttrs()) replacement->addRetAttr(attribute);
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
