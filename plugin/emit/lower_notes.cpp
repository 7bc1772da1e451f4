// Turns the notes that the AST carried into code. analysis/notes.hpp says what each means.
#include <map>

#include "analysis/notes.hpp"
#include "emit/dropped_elements.hpp"
#include "emit/exposure_checks.hpp"
#include "emit/own_copies.hpp"
#include "emit/passes.hpp"
#include "emit/queued_bytes.hpp"
#include "emit/runtime_calls.hpp"
#include "emit/start_up.hpp"
#include "emit/typed_allocator.hpp"
#include "gleaner/abi/entry_points.hpp"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/EscapeEnumerator.h"

namespace gleaner::emit {
namespace {

using namespace llvm;
using analysis::Note;

std::uint64_t numberAt(const CallInst& note, unsigned index) {
  return cast<ConstantInt>(note.getArgOperand(index))->getZExtValue();
}
Note kindOf(const CallInst& note) { return static_cast<Note>(numberAt(note, 1)); }

class NoteLowering {
public:
  NoteLowering(Function& function, const StartUp& startUp)
      : function_(function), module_(*function.getParent()), startUp_(startUp), builder_(function.getContext()) {}

  // Clang emits a remembered value before the note that needs it.
  void run() {
    SmallVector<CallInst*> notes;
    for (Instruction& instruction : instructions(function_))
      if (auto* call = dyn_cast<CallInst>(&instruction); call && isNote(call->getCalledOperand()))
        notes.push_back(call);
    // An operation is found as the user of its note.
    for (CallInst* note : notes) {
      if (kindOf(*note) == Note::queued) followQueuedByte(*note, numberAt(*note, 2));
      if (const Note kind = kindOf(*note); kind == Note::operand || kind == Note::offset)
        hasOwnChecks = checkArithmetic(*note, kind, numberAt(*note, 2), startUp_) || hasOwnChecks;
    }
    for (CallInst* note : notes) note->replaceAllUsesWith(note->getArgOperand(0));
    for (CallInst* note : notes) lower(*note);
  }

  bool hasOwnChecks = false; // Such as another unit's copy of the function may lack.

private:
  void lower(CallInst& note) {
    const Note kind = kindOf(note);
    const std::uint64_t number = numberAt(note, 2);
    Value* value = note.getArgOperand(0);
    auto* literal = cast<GlobalVariable>(note.getArgOperand(3));
    StringRef text;
    getConstantStringInfo(literal, text);
    builder_.SetInsertPoint(&note);
    switch (kind) {
    case Note::remember:
      remembered_[number] = value;
      break;
    case Note::mention:
    case Note::operand:
    case Note::offset:
    case Note::queued:
      break;
    case Note::block:
      typeBlock(dyn_cast<CallBase>(value), text);
      break;
    case Note::manual:
      callRuntime(builder_, GLEANER_ABI("make_manual"), {value});
      break;
    case Note::constructed:
      callRuntime(
          builder_, GLEANER_ABI("arm_finalizers"),
          {siteFor(module_, text), value,
           number ? builder_.CreateZExtOrTrunc(remembered_.at(number), builder_.getInt64Ty()) : builder_.getInt64(1)});
      break;
    case Note::destructor:
      guardDestructor(number);
      break;
    case Note::keepThis:
      keepVisible(value->getType()->isPointerTy() ? value : function_.getArg(function_.hasStructRetAttr() ? 1 : 0));
      break;
    case Note::wipe:
      wipeDestroyed(function_, number);
      break;
    case Note::shrinks:
      wipePastCount(function_, number, text);
      break;
    case Note::mapped:
      hasOwnChecks = true;
      for (EscapeEnumerator exits(function_, "gc.map", false); IRBuilder<>* exit = exits.Next();) {
        builder_.SetInsertPoint(exit->GetInsertPoint());
        callRuntime(builder_, GLEANER_ABI("note_deque"), {function_.getArg(0), builder_.getInt64(number)});
      }
      break;
    case Note::resumed:
      callRuntime(builder_, GLEANER_ABI("resume_copy"), {remembered_.at(number), value});
      break;
    case Note::exposed:
      expose(value, number);
      break;
    case Note::exposedAt:
      exposeWordsAt(note, value, text, number);
      break;
    }
    note.eraseFromParent();
    if (literal->use_empty() && literal->hasLocalLinkage()) literal->eraseFromParent();
  }

  // A program may have its own malloc, in which case it gets no type.
  void typeBlock(CallBase* call, StringRef descriptor) {
    Function* original = call ? call->getCalledFunction() : nullptr;
    if (!original || !original->isDeclaration()) return;
    if (original->getName() == "malloc" || original->getName() == "GC_malloc") {
      call->setCalledFunction(module_.getOrInsertFunction((typedAllocatorPrefix + "1 " + descriptor).str(),
                                                          original->getFunctionType(), original->getAttributes()));
    } else if (original->getName() == "calloc" || original->getName() == "realloc") {
      callRuntimeInstead(*call, GLEANER_ABI("") + original->getName().str(),
                         {siteFor(module_, descriptor), call->getArgOperand(0), call->getArgOperand(1)});
    }
  }

  // The test goes before all else, as a destructor begins by resetting the pointer to its virtual table.
  void guardDestructor(abi::Key key) {
    builder_.SetInsertPoint(function_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Value* self = function_.getArg(0);
    if (DISubprogram* scope = function_.getSubprogram())
      builder_.SetCurrentDebugLocation(DILocation::get(function_.getContext(), 0, 0, scope));
    const DebugLoc location = builder_.getCurrentDebugLocation();
    Value* isDue =
        callRuntime(builder_, GLEANER_ABI("begin_destruction"), {self, builder_.getInt32(key)}, builder_.getInt1Ty());
    Instruction* end = SplitBlockAndInsertIfElse(isDue, builder_.GetInsertPoint(), true);
    ReplaceInstWithInst(end, ReturnInst::Create(function_.getContext()));
  }

  // A slot, rather than a use at each return, also serves a function that never returns.
  void keepVisible(Value* self) {
    AllocaInst* slot = IRBuilder<>(&function_.getEntryBlock().front()).CreateAlloca(builder_.getPtrTy());
    builder_.CreateStore(self, slot, true);
    for (EscapeEnumerator exits(function_, "gc.keep", false); IRBuilder<>* exit = exits.Next();) {
      exit->CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
      exit->CreateStore(ConstantPointerNull::get(builder_.getPtrTy()), slot, true);
    }
  }

  void exposeWordsAt(CallInst& note, Value* first, StringRef text, abi::Key key) {
    unsigned count = 1;
    text.consumeInteger(10, count);
    for (unsigned index = 0; index < count; ++index) {
      builder_.SetInsertPoint(&note);
      Value* word = builder_.CreateConstGEP1_32(builder_.getPtrTy(), first, index);
      expose(builder_.CreateAlignedLoad(builder_.getPtrTy(), word, Align(1)), key);
    }
  }

  // Another unit's copy of an inline function may be dropped for this one, so that keeps its test.
  void expose(Value* value, abi::Key key) {
    if (!startUp_.mentions(key) && !function_.isWeakForLinker()) return;
    const auto paired = remembered_.find(key);
    const bool isPaired = paired != remembered_.end();
    checkExposure(builder_, key, isPaired ? paired->second : value, isPaired ? value : nullptr);
  }

  Function& function_;
  Module& module_;
  const StartUp& startUp_;
  IRBuilder<> builder_;
  std::map<std::uint64_t, Value*> remembered_;
};

} // namespace

PreservedAnalyses LowerNotes::run(Module& module, ModuleAnalysisManager&) {
  StartUp startUp(module);
  SmallVector<Function*> notes;
  SetVector<Function*> noted;
  for (Function& function : module)
    if (isNote(&function)) {
      notes.push_back(&function);
      for (CallBase* call : callsTo(function)) noted.insert(call->getFunction());
    }
  SetVector<Function*> checked;
  for (Function* function : noted) {
    NoteLowering lowering(*function, startUp);
    lowering.run();
    if (lowering.hasOwnChecks) checked.insert(function);
  }
  keepCopiesApart(std::move(checked), [](Function& function) {
    function.setLinkage(GlobalValue::InternalLinkage);
    function.setComdat(nullptr);
  });
  for (Function* note : notes) note->eraseFromParent();
  startUp.emit();
  return PreservedAnalyses::none();
}

} // namespace gleaner::emit
