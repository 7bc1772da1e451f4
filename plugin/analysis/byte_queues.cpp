#include "analysis/byte_queues.hpp"

#include "analysis/notes.hpp"
#include "analysis/statements.hpp"
#include "analysis/type_layouts.hpp"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"
#include "llvm/ADT/SetVector.h"

namespace gleaner::analysis {

using namespace clang;

namespace {

bool isLiteral(const Expr* expression, std::uint64_t value) {
  const auto* literal = dyn_cast<IntegerLiteral>(withoutConversions(expression));
  return literal && literal->getValue() == value;
}

// A pointer to a position stands for it.
const ValueDecl* positionOf(const Expr* expression) {
  expression = withoutConversions(expression);
  const auto* operation = dyn_cast<UnaryOperator>(expression);
  if (!operation || operation->getOpcode() == UO_AddrOf) return variableOf(expression);
  return operation->getOpcode() == UO_Deref && isByte(operation->getType()) ? nullptr
                                                                            : positionOf(operation->getSubExpr());
}

// The variables whose own values an expression works on, and not those that it only reads through.
SmallVector<const ValueDecl*> termsOf(const Expr* whole) {
  SmallVector<const ValueDecl*> terms;
  for (SmallVector<const Expr*> pending{whole}; !pending.empty();) {
    const Expr* expression = withoutConversions(pending.pop_back_val());
    const auto* call = dyn_cast<CallExpr>(expression);
    if (const ValueDecl* variable = positionOf(expression))
      terms.push_back(variable);
    else if (call && call->getBuiltinCallee() == Builtin::BI__builtin_expect)
      pending.push_back(call->getArg(0));
    else if (const auto* choice = dyn_cast<ConditionalOperator>(expression))
      pending.append({choice->getTrueExpr(), choice->getFalseExpr()});
    else if (isa<BinaryOperator>(expression) || (isa<UnaryOperator>(expression) && !expression->isGLValue()))
      for (const Stmt* operand : expression->children()) pending.push_back(cast<Expr>(operand));
  }
  return terms;
}

bool hasCall(const Stmt* statement) {
  return statement &&
         ((isa<CallExpr>(statement) && !asNote(statement)) || llvm::any_of(statement->children(), hasCall));
}

bool isBytePointer(QualType type) { return type->isPointerType() && isByte(type->getPointeeType()); }

// A pointer to bytes that comes from a call is the same output, further on or in a longer block.
bool isSameOutput(const Expr& value) { return isBytePointer(value.getType()) && hasCall(&value); }

} // namespace

bool copiesByte(const BinaryOperator& assignment) {
  const Expr *target = assignment.getLHS()->IgnoreParens(), *value = withoutConversions(assignment.getRHS());
  if (const auto* masked = dyn_cast<BinaryOperator>(value);
      masked && masked->getOpcode() == BO_And && isLiteral(masked->getRHS(), UINT8_MAX))
    value = withoutConversions(masked->getLHS());
  if (!isByte(assignment.getType()) || isa<DeclRefExpr, MemberExpr>(target)) return false;
  // A decompressor or a cipher moves bytes within its window.
  const auto *to = dyn_cast<ArraySubscriptExpr>(target), *from = dyn_cast<ArraySubscriptExpr>(value);
  return (value->isGLValue() || isa<CallExpr>(value)) &&
         !(to && from &&
           variablesIn(*to->getBase(), Owners::included) == variablesIn(*from->getBase(), Owners::included));
}

ByteQueues::ByteQueues(FunctionDecl& function) {
  forEachStatement(function, [&](Stmt*& slot) { visit(*unwrapped(slot)); });
}

void ByteQueues::visit(const Stmt& statement) {
  if (const auto* step = dyn_cast<UnaryOperator>(&statement); step && step->isIncrementOp()) {
    advancing_.insert(positionOf(step));
    if (step->getType()->isSpecificBuiltinType(BuiltinType::UChar)) wrapping_.insert(positionOf(step));
  } else if (const auto* operation = dyn_cast<BinaryOperator>(&statement)) {
    visitOperator(*operation);
  } else if (const auto* test = dyn_cast<IfStmt>(&statement); test && test->getCond()) {
    for (const Stmt* branch : {test->getThen(), test->getElse()}) visitBranch(*test->getCond(), branch);
  } else if (const auto* declaration = dyn_cast<DeclStmt>(&statement)) {
    for (const VarDecl* variable : variablesOf(*declaration))
      if (variable->hasInit()) visitDefinition(variable, variable->getInit());
  }
}

void ByteQueues::visitOperator(const BinaryOperator& operation) {
  const BinaryOperatorKind kind = arithmeticOf(operation);
  if (kind == BO_Add && isLiteral(operation.getRHS(), 1)) advancing_.insert(positionOf(operation.getLHS()));
  if (kind == BO_Assign) visitDefinition(positionOf(operation.getLHS()), operation.getRHS());
  if (kind == BO_Rem || kind == BO_And)
    for (const ValueDecl* term : termsOf(operation.getLHS()))
      if (!isBytePointer(term->getType())) wrapping_.insert(term);
}

void ByteQueues::visitDefinition(const ValueDecl* target, const Expr* value) {
  if (!target) return;
  value = withoutConversions(value);
  llvm::append_range(sources_[target], termsOf(value));
  if (const auto* choice = dyn_cast<ConditionalOperator>(value); choice && !isSameOutput(*choice))
    resets_.push_back({target, termsOf(choice->getCond())});
  // As in `head = after(head)`.
  const auto* call = dyn_cast<CallExpr>(value);
  if (call && call->getType()->isIntegerType() && call->getNumArgs() > 0 && positionOf(call->getArg(0)) == target) {
    advancing_.insert(target);
    wrapping_.insert(target);
  }
}

void ByteQueues::visitBranch(const Expr& condition, const Stmt* branch) {
  if (isa_and_nonnull<CompoundStmt, ExprWithCleanups>(branch))
    for (const Stmt* child : branch->children()) visitBranch(condition, child);
  const auto* assignment = dyn_cast_or_null<BinaryOperator>(branch);
  if (!assignment || !llvm::is_contained({BO_Assign, BO_SubAssign}, assignment->getOpcode())) return;
  if (!isSameOutput(*assignment->getRHS())) resets_.push_back({positionOf(assignment->getLHS()), termsOf(&condition)});
}

bool ByteQueues::isInQueue(const Expr& element) const {
  llvm::SmallSetVector<const ValueDecl*, 8> position;
  for (const ValueDecl* variable : variablesIn(element, Owners::included)) position.insert(variable);
  for (std::size_t next = 0; next < position.size(); ++next)
    for (const ValueDecl* source : sources_.lookup(position[next])) position.insert(source);
  const auto isPart = [&](const ValueDecl* variable) { return position.contains(variable); };
  const auto restarts = [&](const Reset& reset) { return isPart(reset.target) && llvm::any_of(reset.tested, isPart); };
  return llvm::any_of(advancing_, isPart) && (llvm::any_of(wrapping_, isPart) || llvm::any_of(resets_, restarts));
}

} // namespace gleaner::analysis
