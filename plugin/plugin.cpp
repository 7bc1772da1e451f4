// The plugin's work on one translation unit, in order:
//   1. As Sema finishes each declaration, find its allocation sites (analysis/), check them (checks/), and point them
//      at typed allocators whose names carry descriptors (emit/retarget).
//   2. Before optimisation, mark those allocators as removable (emit/prepare_allocations).
//   3. After optimisation, turn what is left into inline bumps and calls to the runtime (emit/expand_allocations).
#include <memory>
#include <optional>
#include <vector>

#include "checks/no_collect.hpp"
#include "emit/retarget.hpp"
#include "clang/AST/ASTMutationListener.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/SemaConsumer.h"

namespace gleaner {
namespace {

using namespace clang;

class Consumer : public SemaConsumer, public ASTMutationListener {
public:
  void InitializeSema(Sema& sema) override { unit_.emplace(sema); }
  ASTMutationListener* GetASTMutationListener() override { return this; }

  // Instantiated functions arrive here too, while Sema still knows which line asked for them.
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl* decl : group) process(*decl);
    return true;
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl* variable) override { process(*variable); }

  void DeclarationMarkedUsed(const Decl* decl) override {
    if (const auto* function = dyn_cast<FunctionDecl>(decl); function && unit_) unit_->noCollect.noteRequest(*function);
  }

  // These are announced before their class is complete, and are not emitted until the end.
  void HandleInlineFunctionDefinition(FunctionDecl* function) override { postponed_.push_back(function); }
  void CompletedImplicitDefinition(const FunctionDecl* function) override {
    postponed_.push_back(const_cast<FunctionDecl*>(function));
  }
  void HandleTranslationUnit(ASTContext&) override {
    for (Decl* decl : std::exchange(postponed_, {})) process(*decl);
  }

private:
  struct Unit {
    explicit Unit(Sema& sema) : noCollect(sema), retargeter(sema.Context) {}
    checks::NoCollectCheck noCollect;
    emit::Retargeter retargeter;
  };

  void process(Decl& decl) {
    if (!unit_ || !decl.getLangOpts().CPlusPlus) return;
    analysis::forEachAllocationSite(decl, [&unit = *unit_, &decl](const analysis::AllocationSite& site) {
      unit.noCollect.check(site);
      // After an error, a type may have no layout.
      if (!decl.getASTContext().getDiagnostics().hasErrorOccurred()) unit.retargeter.retarget(site);
    });
  }

  std::optional<Unit> unit_;
  std::vector<Decl*> postponed_;
};

class Action : public PluginASTAction {
public:
  ActionType getActionType() override { return AddBeforeMainAction; }
  bool ParseArgs(const CompilerInstance&, const std::vector<std::string>&) override { return true; }

protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance&, StringRef) override {
    return std::make_unique<Consumer>();
  }
};

const FrontendPluginRegistry::Add<Action> registration("gc", "emits Gleaner's descriptors");

} // namespace
} // namespace gleaner
