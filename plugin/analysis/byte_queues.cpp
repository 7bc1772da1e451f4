#include "analysis/byte_queues.hpp"

#include "analysis/statements.hpp"
#include "analysis/type_layouts.hpp"
#include "clang/AST/ExprCXX.h"

namespace gleaner::analysis {

using namespace clang;

namespace {

bool isOne(const Expr* expression) {
  const auto* literal = dyn_cast<IntegerLiteral>(withoutConversions(expression));
  return literal && literal->getValue() == 1;
}

// The same block may be longer afterwards, but it has no cut.
bool isRealloc(const Expr* value) {
  const auto* call = dyn_cast<CallExpr>(withoutConversions(value));
  const FunctionDecl* function = call ? call->getDirectCallee() : nullptr;
  return function && function->getIdentifier() && function->getName().contains("realloc");
}

} // namespace

bool copiesByte(const BinaryOperator& assignment) {
  const Expr *target = assignment.getLHS()->IgnoreParens(), *value = withoutConversions(assignment.getRHS());
  return isByte(assignment.getType()) && !isa<DeclRefExpr, MemberExpr>(target) &&
         (value->isGLValue() || isa<CallExpr>(value)) && !isa<StringLiteral>(value);
}

ByteQueues::ByteQueues(FunctionDecl& function) {
  forEachStatement(function, [&](Stmt*& slot) { visit(*unwrapped(slot)); });
  // The position may be worked out ahead of the store.
  for (const VarDecl* local : locals_)
    for (const ValueDecl* source : variablesIn(*local->getInit()))
      for (auto* set : {&advancing_, &restarting_})
        if (set->contains(source)) set->insert(local);
}

void ByteQueues::visit(const Stmt& statement) {
  if (const auto* step = dyn_cast<UnaryOperator>(&statement); step && step->isIncrementOp()) {
    advancing_.insert(variableOf(step));
  } else if (const auto* operation = dyn_cast<BinaryOperator>(&statement)) {
    visitOperator(*operation);
  } else if (const auto* test = dyn_cast<IfStmt>(&statement); test && test->getCond()) {
    visitTest(*test->getCond(), *test->getThen());
  } else if (const auto* choice = dyn_cast<ConditionalOperator>(&statement)) {
    for (const ValueDecl* variable : variablesIn(*choice->getCond()))
      if (llvm::is_contained(variablesIn(*choice->getFalseExpr()), variable) ||
          llvm::is_contained(variablesIn(*choice->getTrueExpr()), variable))
        restarting_.insert(variable);
  } else if (const auto* declaration = dyn_cast<DeclStmt>(&statement)) {
    for (const VarDecl* variable : variablesOf(*declaration))
      if (variable->hasInit() && !isByte(variable->getType())) locals_.push_back(variable);
  }
}

void ByteQueues::visitOperator(const BinaryOperator& operation) {
  const BinaryOperatorKind kind = arithmeticOf(operation);
  const Expr* left = withoutConversions(operation.getLHS());
  if (kind == BO_Add && isOne(operation.getRHS())) advancing_.insert(variableOf(left));
  if (kind == BO_Rem || kind == BO_And)
    for (const ValueDecl* variable : variablesIn(*left)) restarting_.insert(variable);
  // As in `head = after(head)`.
  const auto* call = dyn_cast<CallExpr>(withoutConversions(operation.getRHS()));
  if (kind == BO_Assign && call && !isRealloc(call) && llvm::is_contained(variablesIn(*call), variableOf(left))) {
    advancing_.insert(variableOf(left));
    restarting_.insert(variableOf(left));
  }
}

// What the test of a position leads to must put that position, or its base, somewhere else.
void ByteQueues::visitTest(const Expr& condition, const Stmt& consequence) {
  const auto* assignment = dyn_cast<BinaryOperator>(&consequence);
  if (assignment && assignment->getOpcode() == BO_Assign && !isRealloc(assignment->getRHS())) {
    const ValueDecl* target = variableOf(assignment->getLHS());
    if (target && llvm::is_contained(variablesIn(condition), target)) restarting_.insert(target);
  }
  if (isa<CompoundStmt, ExprWithCleanups>(consequence))
    for (const Stmt* child : consequence.children()) visitTest(condition, *child);
}

bool ByteQueues::isInQueue(const Expr& element) const {
  const auto variables = variablesIn(element);
  const auto isAnyIn = [&](const auto& set) {
    return llvm::any_of(variables, [&](const ValueDecl* variable) { return set.contains(variable); });
  };
  return isAnyIn(advancing_) && isAnyIn(restarting_);
}

} // namespace gleaner::analysis
