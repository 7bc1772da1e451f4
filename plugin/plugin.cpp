// The plugin's work on one translation unit, in order:
//   1. As Sema finishes each declaration, find its allocation sites (analysis/), check them (checks/), and point them
//      at typed allocators whose names carry descriptors (emit/retarget). Put notes where finalizers are armed and
//      where pointers become numbers.
//   2. At the end of the unit, find how its numbers flow (analysis/unit_flows).
//   3. Before optimisation, turn the notes into code (emit/lower_notes), and mark the allocators as removable
//      (emit/prepare_allocations).
//   4. After optimisation, turn what is left into inline bumps and calls to the runtime (emit/expand_allocations).
#include "plugin.hpp"

#include <optional>
#include <vector>

#include "analysis/statements.hpp"
#include "checks/attribute_use.hpp"
#include "checks/messages.hpp"
#include "emit/exposure_notes.hpp"
#include "emit/lifetime_notes.hpp"
#include "emit/retarget.hpp"
#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/SemaConsumer.h"
#include "llvm/Support/TimeProfiler.h"

namespace gleaner {
namespace {

using namespace clang;

class Unit {
public:
  Unit(Sema& sema, Work work, checks::PrecisionOptions options, Observer* observer)
      : noCollect(sema), sema_(sema), work_(work), observer_(observer), keys_(sema.Context),
        layouts_(sema.Context, keys_), notes_(sema.Context), precision_(sema.Context, keys_, options),
        retargeter_(sema.Context, layouts_, notes_), lifetimes_(sema, keys_, layouts_, noCollect, notes_) {}

  checks::NoCollectCheck noCollect;

  void process(Decl& decl) {
    analysis::forEachDefinition(decl, [&](ValueDecl& definition) { processDefinition(definition); });
  }

  void processRecord(RecordDecl& record) {
    if (record.isTemplated() || record.isInvalidDecl()) return;
    checks::checkAttributeUse(sema_, noCollect, record);
    auto* type = dyn_cast<CXXRecordDecl>(&record);
    if (type) noCollect.answerProbe(*type);
    if (type && emits()) lifetimes_.noteRecord(*type);
  }

  // Returns the variable that holds the flows, if there are any.
  VarDecl* finish() {
    if (!emits()) return nullptr;
    const llvm::TimeTraceScope trace("Gleaner flows");
    llvm::erase_if(definitions_, [&](const ValueDecl* decl) { return !sema_.Context.DeclMustBeEmitted(decl); });
    analysis::UnitFlows unit(sema_.Context, keys_, layouts_);
    const std::vector<abi::Flow> flows = unit.find(definitions_);
    precision_.check(unit, flows);
    if (observer_) observer_->finish(keys_, layouts_, unit, flows);
    if (flows.empty()) return nullptr;
    return notes_.defineBytes(analysis::flowsSymbol,
                              {reinterpret_cast<const char*>(flows.data()), flows.size() * sizeof(abi::Flow)});
  }

private:
  // After an error, a type may have no layout.
  bool emits() const { return work_ == Work::all && !sema_.getDiagnostics().hasErrorOccurred(); }

  void processDefinition(ValueDecl& definition) {
    definitions_.push_back(&definition);
    auto* function = dyn_cast<FunctionDecl>(&definition);
    std::optional<emit::ExposureNotes> exposures;
    if (function && emits()) exposures.emplace(*function, keys_, notes_);
    analysis::forEachStatement(definition, [&](Stmt*& slot) {
      Stmt& statement = *analysis::unwrapped(slot);
      // A generic one arrives when it is instantiated.
      if (auto* lambda = dyn_cast<LambdaExpr>(&statement)) process(*lambda->getCallOperator());
      if (const auto site = analysis::allocationAt(statement, definition)) processSite(slot, *site, definition);
      if (!emits()) return;
      lifetimes_.noteStatement(slot, definition);
      if (exposures) exposures->noteStatement(slot);
    });
    if (function && emits()) lifetimes_.noteFunction(*function);
  }

  void processSite(Stmt*& slot, const analysis::AllocationSite& site, const ValueDecl& definition) {
    noCollect.check(site);
    if (!emits()) return;
    const SourceLocation location = noCollect.usersLocation(site.expression->getBeginLoc());
    const model::Layout layout = retargeter_.retarget(slot, site);
    if (layout.hasTraceInUnion)
      checks::report(sema_.getDiagnostics(), location, checks::message::traceInUnion) << site.element;
    lifetimes_.noteTraced(slot, layout);
    precision_.noteAllocation(site.element, location);
    if (observer_) observer_->noteSite(site, definition, location, layout);
  }

  Sema& sema_;
  Work work_;
  Observer* observer_;
  analysis::Keys keys_;
  analysis::TypeLayouts layouts_;
  emit::NoteWriter notes_;
  checks::PrecisionCheck precision_;
  emit::Retargeter retargeter_;
  emit::LifetimeNotes lifetimes_;
  std::vector<ValueDecl*> definitions_;
};

class Consumer : public SemaConsumer, public ASTMutationListener {
public:
  Consumer(CompilerInstance& compiler, Work work, checks::PrecisionOptions options, Observer* observer)
      : compiler_(compiler), work_(work), options_(options), observer_(observer) {}

  void InitializeSema(Sema& sema) override {
    if (work_ == Work::all) emit::NoteWriter::allowForNotes(compiler_.getLangOpts());
    unit_.emplace(sema, work_, options_, observer_);
  }
  ASTMutationListener* GetASTMutationListener() override { return this; }

  // Instantiated functions arrive here too, while Sema still knows which line asked for them.
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl* decl : group)
      if (unit_) unit_->process(*decl);
    return true;
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl* variable) override { HandleTopLevelDecl(DeclGroupRef(variable)); }

  void HandleTagDeclDefinition(TagDecl* tag) override {
    if (auto* record = dyn_cast<RecordDecl>(tag); record && unit_) unit_->processRecord(*record);
  }

  void DeclarationMarkedUsed(const Decl* decl) override {
    if (const auto* function = dyn_cast<FunctionDecl>(decl); function && unit_) unit_->noCollect.noteRequest(*function);
  }

  // These are announced before their class is complete, and are not emitted until the end.
  void HandleInlineFunctionDefinition(FunctionDecl* function) override { postponed_.push_back(function); }
  void CompletedImplicitDefinition(const FunctionDecl* function) override {
    postponed_.push_back(const_cast<FunctionDecl*>(function));
  }

  void HandleTranslationUnit(ASTContext& context) override {
    if (!unit_) return;
    for (Decl* decl : std::exchange(postponed_, {})) unit_->process(*decl);
    // A precompiled header's functions are analysed in each unit that uses them.
    if (context.TUKind == TU_Prefix) return;
    if (VarDecl* flows = unit_->finish()) {
      unit_.reset();
      compiler_.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(flows));
    }
  }

private:
  CompilerInstance& compiler_;
  Work work_;
  checks::PrecisionOptions options_;
  Observer* observer_;
  std::optional<Unit> unit_;
  std::vector<Decl*> postponed_;
};

} // namespace

std::unique_ptr<ASTConsumer> makeConsumer(CompilerInstance& compiler, Work work, checks::PrecisionOptions options,
                                          Observer* observer) {
  return std::make_unique<Consumer>(compiler, work, options, observer);
}

} // namespace gleaner
