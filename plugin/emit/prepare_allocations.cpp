#include <array>

#include "analysis/keys.hpp"
#include "emit/allocator.hpp"
#include "emit/passes.hpp"
#include "emit/runtime_calls.hpp"
#include "gleaner/abi/entry_points.hpp"
#include "model/layout.hpp"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace gleaner::emit {
namespace {

using namespace llvm;

// Tells LLVM what it knows of operator new by name: the call may go if its result is unused or only deleted.
void makeRemovable(Function& function, const Allocator& allocator) {
  const AllocFnKind kind = AllocFnKind::Alloc | (allocator.boehm ? AllocFnKind::Zeroed : AllocFnKind::Uninitialized);
  function.addFnAttr(Attribute::get(function.getContext(), Attribute::AllocKind, static_cast<std::uint64_t>(kind)));
  const std::string operatorName =
      std::string(allocator.arrayOperator ? "_Znam" : "_Znwm") + (allocator.aligned ? "St11align_val_t" : "");
  function.addFnAttr("alloc-family", allocator.malloc ? "malloc" : operatorName);
  function.removeFnAttr(Attribute::NoBuiltin);
  function.addRetAttr(Attribute::NoAlias);
}

// A string and a vector<char> share one allocator, so text is told from storage by the function that asks for it.
void makeStringsPointerFree(Module& module) {
  struct StringType {
    const char* create;
    std::uint64_t characterSize;
    const char* name;
  };
  static constexpr std::array<StringType, 2> stringTypes{
      {{"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_M_createERmm", 1, "std::string text"},
       {"_ZNSt7__cxx1112basic_stringIwSt11char_traitsIwESaIwEE9_M_createERmm", 4, "std::wstring text"}}};

  for (const StringType& type : stringTypes) {
    Function* create = module.getFunction(type.create);
    if (!create) continue;
    const std::string descriptor = model::writeDescriptor(
        model::Layout::keyed(abi::StepKind::numbers, type.characterSize, analysis::Keys::ofText()), {.isArray = true},
        type.name);
    for (CallBase* call : callsTo(*create))
      callRuntimeInstead(*call, GLEANER_ABI("create_string"),
                         {siteFor(module, descriptor), call->getArgOperand(1), call->getArgOperand(2)});
  }
}

// libstdc++'s default memory resource ends in a jump to operator new. The runtime would see a caller outside the
// library, and give manual memory. So memory_resource::allocate calls operator new itself for that resource.
void collectDefaultResource(Module& module) {
  Function* allocate = module.getFunction("_ZNSt3pmr15memory_resource8allocateEmm");
  if (!allocate || allocate->isDeclaration()) return;
  IRBuilder<> builder(&*allocate->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Type* pointer = builder.getPtrTy();
  Value* resource = builder.CreateCall(module.getOrInsertFunction("_ZNSt3pmr19new_delete_resourceEv", pointer));
  Instruction* end =
      SplitBlockAndInsertIfThen(builder.CreateICmpEQ(allocate->getArg(0), resource), builder.GetInsertPoint(), true);
  builder.SetInsertPoint(end);
  if (DISubprogram* scope = allocate->getSubprogram())
    builder.SetCurrentDebugLocation(DILocation::get(module.getContext(), 0, 0, scope));
  const FunctionCallee alignedNew =
      module.getOrInsertFunction("_ZnwmSt11align_val_t", pointer, builder.getInt64Ty(), builder.getInt64Ty());
  builder.CreateRet(builder.CreateCall(alignedNew, {allocate->getArg(1), allocate->getArg(2)}));
  end->eraseFromParent();
}

} // namespace

PreservedAnalyses PrepareAllocations::run(Module& module, ModuleAnalysisManager&) {
  for (Function& function : module)
    if (const auto allocator = Allocator::recognise(function); allocator && !allocator->descriptor.empty())
      makeRemovable(function, *allocator);
  makeStringsPointerFree(module);
  collectDefaultResource(module);
  return PreservedAnalyses::none();
}

} // namespace gleaner::emit
