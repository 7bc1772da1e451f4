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

const Expr* pointerOf(const Stmt& operation) {
  const auto* atomic = dyn_cast<AtomicExpr>(&operation);
  return atomic ? atomic->getPtr() : cast<CallExpr>(operation).getArg(0);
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
  return AtomicUpdate{pointerOf(statement), operand, *kind};
}

const Expr* atomicallyMaskedAt(const Stmt& statement) {
  const StringRef name = atomicNameOf(statement);
  return name.contains(name.starts_with("__sync_") ? "_and_and" : "_and") ? pointerOf(statement) : nullptr;
}

} // namespace gleaner::analysis
