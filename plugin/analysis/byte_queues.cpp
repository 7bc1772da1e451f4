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

// The variables whose own values an expression works on, and not those that it only reads through.
SmallVector<const ValueDecl*> termsOf(const Expr* expression) {
  expression = withoutConversions(expression);
  if (const ValueDecl* variable = variableOf(expression)) return {variable};
  SmallVector<const ValueDecl*> terms;
  if (const auto* operation = dyn_cast<BinaryOperator>(expression))
    for (const Expr* operand : {operation->getLHS(), operation->getRHS()}) llvm::append_range(terms, termsOf(operand));
  return terms;
}

// The same block may be longer afterwards, but it has no cut.
bool isRealloc(const Expr* value) {
  const auto* call = dyn_cast<CallExpr>(withoutConversions(value));
  const FunctionDecl* function = call ? call->getDirectCallee() : nullptr;
  return function && function->getIdentifier() && function->getName().contains("realloc");
}

// The `head` in `head = after(head)`, or null.
const ValueDecl* movedByCall(const BinaryOperator& assignment) {
  const auto* call = dyn_cast<CallExpr>(withoutConversions(assignment.getRHS()));
  const ValueDecl* target = variableOf(assignment.getLHS());
  const bool isMoved = assignment.getOpcode() == BO_Assign && assignment.getType()->isIntegerType() && call &&
                       call->getNumArgs() == 1 && variableOf(withoutConversions(call->getArg(0))) == target;
  return isMoved ? target : nullptr;
}

bool isAnyIn(ArrayRef<const ValueDecl*> variables, const llvm::DenseSet<const ValueDecl*>& set) {
  return llvm::any_of(variables, [&](const ValueDecl* variable) { return set.contains(variable); });
}

} // namespace

bool copiesByte(const BinaryOperator& assignment) {
  const Expr *target = assignment.getLHS()->IgnoreParens(), *value = withoutConversions(assignment.getRHS());
  return isByte(assignment.getType()) && !isa<DeclRefExpr, MemberExpr>(target) &&
         (value->isGLValue() || isa<CallExpr>(value));
}

ByteQueues::ByteQueues(FunctionDecl& function) {
  forEachStatement(function, [&](Stmt*& slot) { findAdvance(*unwrapped(slot)); });
  forEachStatement(function, [&](Stmt*& slot) { findRestart(*unwrapped(slot)); });
}

void ByteQueues::findAdvance(const Stmt& statement) {
  if (const auto* step = dyn_cast<UnaryOperator>(&statement); step && step->isIncrementOp())
    advancing_.insert(variableOf(step));
  if (const auto* operation = dyn_cast<BinaryOperator>(&statement)) {
    const bool addsOne = arithmeticOf(*operation) == BO_Add && isOne(operation->getRHS());
    advancing_.insert(addsOne ? variableOf(withoutConversions(operation->getLHS())) : movedByCall(*operation));
  }
}

void ByteQueues::findRestart(const Stmt& statement) {
  if (const auto* operation = dyn_cast<BinaryOperator>(&statement)) {
    const BinaryOperatorKind kind = arithmeticOf(*operation);
    restarting_.insert(movedByCall(*operation));
    if (kind == BO_Rem || kind == BO_And) restartIfAdvancing(termsOf(operation->getLHS()));
  } else if (const auto* choice = dyn_cast<ConditionalOperator>(&statement)) {
    const auto isZero = [](const Expr* branch) { return isa<IntegerLiteral>(withoutConversions(branch)); };
    if (isZero(choice->getTrueExpr()) || isZero(choice->getFalseExpr())) restartIfAdvancing(termsOf(choice->getCond()));
  } else if (const auto* test = dyn_cast<IfStmt>(&statement); test && test->getCond()) {
    if (isAnyIn(termsOf(test->getCond()), advancing_)) findRestartAfter(*test->getCond(), *test->getThen());
  } else if (const auto* declaration = dyn_cast<DeclStmt>(&statement)) {
    for (const VarDecl* variable : variablesOf(*declaration)) findReducedCopy(*variable);
  }
}

void ByteQueues::restartIfAdvancing(ArrayRef<const ValueDecl*> terms) {
  if (isAnyIn(terms, advancing_)) restarting_.insert(terms.begin(), terms.end());
}

// What the test of a position leads to must put that position, or its base, somewhere else.
void ByteQueues::findRestartAfter(const Expr& condition, const Stmt& consequence) {
  const auto* assignment = dyn_cast<BinaryOperator>(&consequence);
  if (assignment && assignment->getOpcode() == BO_Assign && !isRealloc(assignment->getRHS()))
    if (const ValueDecl* target = variableOf(assignment->getLHS()); llvm::is_contained(variablesIn(condition), target))
      restarting_.insert(target);
  if (isa<CompoundStmt, ExprWithCleanups>(consequence))
    for (const Stmt* child : consequence.children()) findRestartAfter(condition, *child);
}

// The position may be worked out ahead of the store.
void ByteQueues::findReducedCopy(const VarDecl& variable) {
  const auto* value = variable.hasInit() ? dyn_cast<BinaryOperator>(withoutConversions(variable.getInit())) : nullptr;
  if (value && llvm::is_contained({BO_Rem, BO_And}, value->getOpcode()) && isAnyIn(termsOf(value), advancing_)) {
    advancing_.insert(&variable);
    restarting_.insert(&variable);
  }
}

bool ByteQueues::isInQueue(const Expr& element) const {
  const auto variables = variablesIn(element);
  return isAnyIn(variables, advancing_) && isAnyIn(variables, restarting_);
}

} // namespace gleaner::analysis
