#include "analysis/allocation_sites.hpp"

#include <algorithm>

#include "analysis/library_rules.hpp"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"

namespace gleaner::analysis {
namespace {

using namespace clang;

class SiteFinder {
public:
  SiteFinder(ASTContext& context, llvm::function_ref<void(const AllocationSite&)> visit)
      : context_(context), visit_(visit) {}

  void search(Decl& decl) {
    if (decl.isTemplated() || decl.isInvalidDecl()) return;
    if (auto* function = dyn_cast<FunctionDecl>(&decl)) {
      if (!function->doesThisDeclarationHaveABody()) return;
      if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function))
        for (const CXXCtorInitializer* initializer : constructor->inits()) search(initializer->getInit());
      search(function->getBody(), allocatorElement(*function));
    } else if (auto* variable = dyn_cast<VarDecl>(&decl)) {
      search(variable->getInit());
    } else if (const auto* scope = dyn_cast<DeclContext>(&decl)) {
      for (Decl* inner : scope->noload_decls()) search(*inner);
    }
  }

private:
  // Expressions can be very deep, so this does not recurse.
  void search(Stmt* root, QualType allocatorType = {}) {
    SmallVector<Stmt*, 64> pending{root};
    while (!pending.empty()) {
      Stmt* statement = pending.pop_back_val();
      if (!statement || isUnevaluated(*statement)) continue;
      if (auto* lambda = dyn_cast<LambdaExpr>(statement)) {
        llvm::append_range(pending, lambda->capture_inits());
        search(*lambda->getCallOperator()); // A generic one arrives when it is instantiated.
        continue;
      }
      if (auto* expression = dyn_cast<CXXNewExpr>(statement)) visitNew(*expression);
      pending.push_back(unlistedChild(*statement));
      for (Stmt*& child : statement->children()) {
        if (!allocatorType.isNull()) visitAllocatorCall(child, allocatorType);
        pending.push_back(child);
      }
    }
  }

  static bool isUnevaluated(const Stmt& statement) { return isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr>(statement); }

  static Stmt* unlistedChild(Stmt& statement) {
    if (auto* argument = dyn_cast<CXXDefaultArgExpr>(&statement)) return argument->getExpr();
    if (auto* initializer = dyn_cast<CXXDefaultInitExpr>(&statement)) return initializer->getExpr();
    if (auto* list = dyn_cast<InitListExpr>(&statement)) return list->getArrayFiller();
    return nullptr;
  }

  static model::Request requestOf(const FunctionDecl& operatorNew) {
    model::Request request;
    request.arrayOperator = operatorNew.getOverloadedOperator() == OO_Array_New;
    request.nothrow = operatorNew.parameters().back()->getType()->isReferenceType();
    return request;
  }

  void visitNew(CXXNewExpr& expression) {
    FunctionDecl* operatorNew = expression.getOperatorNew();
    if (expression.isInstantiationDependent() || !operatorNew || !operatorNew->isReplaceableGlobalAllocationFunction())
      return;
    const QualType element = context_.getBaseElementType(expression.getAllocatedType());
    model::Request request = requestOf(*operatorNew);
    request.isArray = expression.isArray();
    // The Itanium ABI's rule for the count in front of an array.
    if (request.isArray && (expression.doesUsualArrayDeleteWantSize() || element.isDestructedType()))
      request.cookie = std::max<std::uint64_t>(
          abi::wordSize, context_.getPreferredTypeAlignInChars(expression.getAllocatedType()).getQuantity());
    visit_({nullptr, &expression, operatorNew, element, request});
  }

  void visitAllocatorCall(Stmt*& slot, QualType element) {
    auto* call = dyn_cast_or_null<CallExpr>(slot);
    if (!call || call->getBuiltinCallee() != Builtin::BI__builtin_operator_new) return;
    // Sema leaves no mark of the overload that it chose, but gives its type to the callee.
    const QualType chosen = call->getCallee()->getType();
    const DeclarationName name = context_.DeclarationNames.getCXXOperatorName(OO_New);
    for (NamedDecl* candidate : context_.getTranslationUnitDecl()->lookup(name)) {
      auto* operatorNew = dyn_cast<FunctionDecl>(candidate);
      if (!operatorNew || !context_.hasSameType(operatorNew->getType(), chosen)) continue;
      model::Request request = requestOf(*operatorNew);
      request.isArray = !isNode(element);
      visit_({&slot, call, operatorNew, element, request});
      return;
    }
  }

  ASTContext& context_;
  llvm::function_ref<void(const AllocationSite&)> visit_;
};

} // namespace

void forEachAllocationSite(Decl& decl, llvm::function_ref<void(const AllocationSite&)> visit) {
  SiteFinder(decl.getASTContext(), visit).search(decl);
}

} // namespace gleaner::analysis
