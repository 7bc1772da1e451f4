#include "analysis/atomic_updates.hpp"

#include "analysis/statements.hpp"
#include "clang/AST/ASTContext.h"

namespace gleaner::analysis {

using namespace clang;

namespace {

StringRef atomicNameOf(const Stmt& statement) {
  if (const auto* atomic = dyn_cast<AtomicExpr>(&statement)) return atomic->getOpAsString();
  const auto* call = dyn_cast<CallExpr>(&statement);
  const FunctionDecl* function = call ? call->getDirectCallee() : nullptr;
  return function && function->getIdentifier() && function->getName().starts_with("__sync_") ? function->getName() : "";
}

std::optional<BinaryOperatorKind> arithmeticIn(StringRef name) {
  if (name.contains("_add")) return BO_Add;
  if (name.contains("_sub")) return BO_Sub;
  if (name.contains("_xor") || name.contains("_nand")) return BO_Xor;
  return {};
}

} // namespace

std::optional<AtomicUpdate> atomicUpdateAt(const ASTContext& context, const Stmt& statement) {
  const std::optional<BinaryOperatorKind> kind = arithmeticIn(atomicNameOf(statement));
  if (!kind) return {};
  const auto& update = cast<Expr>(statement);
  if (update.isInstantiationDependent() || !update.getType()->isIntegerType() ||
      context.getTypeSize(update.getType()) != 64)
    return {};
  // The operand is the third child of both: after the pointer and the order, or after the callee and the pointer.
  Stmt*& operand = operandOf(const_cast<Stmt&>(statement), 2);
  const auto* atomic = dyn_cast<AtomicExpr>(&statement);
  return AtomicUpdate{atomic ? atomic->getPtr() : cast<CallExpr>(statement).getArg(0), operand, *kind};
}

} // namespace gleaner::analysis
