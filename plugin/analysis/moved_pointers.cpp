#include "analysis/moved_pointers.hpp"

#include "analysis/library_rules.hpp"
#include "analysis/notes.hpp"
#include "analysis/places.hpp"
#include "analysis/statements.hpp"
#include "clang/AST/ExprCXX.h"

namespace gleaner::analysis {

using namespace clang;

namespace {

// No cursor takes steps of this many elements.
constexpr std::uint64_t longestStep = 512;

bool isLasting(const ValueDecl* target) {
  const auto* variable = dyn_cast_or_null<VarDecl>(target);
  return isa_and_nonnull<FieldDecl>(target) || (variable && variable->hasGlobalStorage());
}

bool isNegation(const Expr* offset) {
  const auto* operation = dyn_cast<UnaryOperator>(withoutConversions(offset));
  return operation && operation->getOpcode() == UO_Minus;
}

// The arithmetic may be done on the address as a number.
const BinaryOperator* asSum(const Expr* value) {
  if (const auto* conversion = dyn_cast<CastExpr>(value);
      conversion && conversion->getCastKind() == CK_IntegralToPointer)
    return asSum(withoutCasts(conversion->getSubExpr()));
  const auto* sum = dyn_cast<BinaryOperator>(value);
  return sum && llvm::is_contained({BO_Add, BO_Sub, BO_And}, arithmeticOf(*sum)) &&
                 sum->getRHS()->getType()->isIntegerType()
             ? sum
             : nullptr;
}

// As on the way from a member or a payload to its header.
bool isHeaderSize(const Expr* base, const Expr* offset) {
  const auto* literal = dyn_cast<IntegerLiteral>(withoutConversions(offset));
  return isa<OffsetOfExpr, UnaryExprOrTypeTraitExpr>(withoutConversions(offset)) ||
         (literal && literal->getValue() == 1 && isa<ExplicitCastExpr>(base->IgnoreParenImpCasts()) &&
          base->getType()->isPointerType() && base->getType()->getPointeeType()->isRecordType());
}

bool isTagMask(const BinaryOperator& operation, const ValueDecl* target) {
  const Expr* mask = withoutConversions(operation.getRHS());
  Expr::EvalResult result;
  return operation.getOpcode() == BO_And &&
         (!target || (!mask->isValueDependent() && mask->EvaluateAsInt(result, target->getASTContext()) &&
                      touchesOnlyTags(~result.Val.getInt().extOrTrunc(64).getSExtValue())));
}

template <class Call> void forEachArgument(const FunctionDecl* function, const Call& call, PointerCopy visit) {
  if (!function || function->getBuiltinID() != 0 || isOfTheSystem(*function)) return;
  if (const FunctionDecl* definition = function->getDefinition()) function = definition;
  const unsigned first = isa<CXXOperatorCallExpr>(&call) && isa<CXXMethodDecl>(function) ? 1 : 0;
  for (const auto [parameter, argument] : llvm::zip(function->parameters(), llvm::drop_begin(call.arguments(), first)))
    visit(parameter, argument);
}

} // namespace

void forEachPointerCopy(const Stmt& statement, const ValueDecl& definition, PointerCopy visit) {
  const auto ifPointer = [&](const ValueDecl* target, const Expr* value) {
    if (value && isObjectPointer(value->getType())) visit(target, value);
  };
  if (const auto* assignment = dyn_cast<BinaryOperator>(&statement); assignment && assignment->isAssignmentOp()) {
    ifPointer(variableOf(assignment->getLHS()),
              assignment->isCompoundAssignmentOp() ? assignment : assignment->getRHS());
  } else if (const auto* step = dyn_cast<UnaryOperator>(&statement); step && step->isIncrementDecrementOp()) {
    ifPointer(variableOf(step), step);
  } else if (const auto* declaration = dyn_cast<DeclStmt>(&statement)) {
    for (const VarDecl* variable : variablesOf(*declaration)) ifPointer(variable, variable->getInit());
  } else if (const auto* exit = dyn_cast<ReturnStmt>(&statement)) {
    ifPointer(&definition, exit->getRetValue());
  } else if (const auto* call = dyn_cast<CallExpr>(&statement)) {
    forEachArgument(call->getDirectCallee(), *call, ifPointer);
  } else if (const auto* construction = dyn_cast<CXXConstructExpr>(&statement)) {
    forEachArgument(construction->getConstructor(), *construction, ifPointer);
  } else if (const auto* lambda = dyn_cast<LambdaExpr>(&statement)) {
    for (const LambdaCapture& capture : lambda->captures())
      if (lambda->isInitCapture(&capture))
        ifPointer(capture.getCapturedVar(), cast<VarDecl>(capture.getCapturedVar())->getInit());
  } else if (const auto* list = dyn_cast<InitListExpr>(&statement); list && !list->isTransparent()) {
    forEachField(list->getType(), list->getInitializedFieldInUnion(), list->inits(),
                 [&](const FieldDecl& field, const Expr* value) { ifPointer(&field, value); });
  }
}

void forEachPointerCopy(const ValueDecl& definition, PointerCopy visit) {
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&definition))
    for (const CXXCtorInitializer* initializer : constructor->inits())
      if (initializer->getAnyMember() && isObjectPointer(initializer->getInit()->getType()))
        visit(initializer->getAnyMember(), initializer->getInit());
}

// A step forwards is nearly always a walk along an array, so it counts only where the pointer will last.
SmallVector<const Expr*, 2> movesIn(const ValueDecl* target, const Expr* value) {
  value = withoutCasts(value);
  if (const auto* choice = dyn_cast<ConditionalOperator>(value)) {
    SmallVector<const Expr*, 2> moves = movesIn(target, choice->getTrueExpr());
    llvm::append_range(moves, movesIn(target, choice->getFalseExpr()));
    return moves;
  }
  if (const auto* step = dyn_cast<UnaryOperator>(value); step && step->isIncrementDecrementOp()) {
    if (variableOf(step) == target && (step->isDecrementOp() || isLasting(target))) return {step};
  } else if (step && step->getOpcode() == UO_AddrOf) {
    const auto* element = dyn_cast<ArraySubscriptExpr>(step->getSubExpr()->IgnoreParens());
    if (element && element->getIdx() == element->getRHS() && isNegation(element->getIdx())) return {element};
  }
  SmallVector<const Expr*, 2> sums;
  bool counts = isLasting(target);
  for (const BinaryOperator* sum = nullptr; (sum = asSum(value)); value = withoutCasts(sum->getLHS())) {
    if (isHeaderSize(sum->getLHS(), sum->getRHS()) || isTagMask(*sum, target)) continue;
    sums.push_back(sum);
    counts = counts || arithmeticOf(*sum) == BO_Sub || isNegation(sum->getRHS());
  }
  if (!counts) sums.clear();
  return sums;
}

void MovedPointers::visitCopy(const ValueDecl* target, const Expr* value) {
  const ValueDecl* source = variableOf(value);
  if (isa_and_nonnull<ParmVarDecl>(source) && isLasting(target)) fieldOfParameter_[source] = target;
  if (source && target && !isLasting(target)) sourcesOfCopy_[target].push_back(source);
  for (const Expr* move : movesIn(target, value)) {
    const bool isStep = isa<UnaryOperator>(move);
    const Note kind = move->getType()->isIntegerType() && isa<BinaryOperator>(move) ? Note::operand : Note::offset;
    if (const CallExpr* note = findNote(isStep ? slot_ : *std::next(move->child_begin()), kind))
      moves_.push_back(
          {target, static_cast<abi::Key>(numberOf(*note)),
           isStep || kind == Note::operand ? std::nullopt : note->getArg(0)->getIntegerConstantExpr(context_)});
  }
}

void MovedPointers::visit(const ValueDecl& definition) {
  forEachPointerCopy(definition, [&](const ValueDecl* target, const Expr* value) { visitCopy(target, value); });
}

void MovedPointers::countUses(const Stmt& statement) {
  const auto count = [&](const Expr* use, int change) {
    if (const auto* name = dyn_cast<DeclRefExpr>(use->IgnoreParens()); name && name->getType()->isPointerType())
      otherUses_[name->getDecl()] += change;
  };
  if (const auto* name = dyn_cast<DeclRefExpr>(&statement)) count(name, 1);
  if (const auto* read = dyn_cast<CastExpr>(&statement); read && read->getCastKind() == CK_LValueToRValue)
    count(read->getSubExpr(), -1);
  if (const auto* copy = dyn_cast<BinaryOperator>(&statement);
      copy && copy->getOpcode() == BO_Assign && variableOf(copy->getRHS()) &&
      !isa_and_nonnull<ParmVarDecl>(variableOf(copy->getLHS())))
    count(copy->getLHS(), -1);
  if (const auto* sum = dyn_cast<BinaryOperator>(&statement);
      isa<ArraySubscriptExpr>(statement) || (sum && sum->isAdditiveOp()))
    for (const Stmt* operand : statement.children()) count(withoutCasts(cast<Expr>(operand)), 1);
}

// A pointer is in its object where it is read through as it stands, or compared with another.
void MovedPointers::visit(Stmt* slot, const ValueDecl& definition) {
  slot_ = slot;
  const Stmt& statement = *unwrapped(slot);
  countUses(statement);
  forEachPointerCopy(statement, definition,
                     [&](const ValueDecl* target, const Expr* value) { visitCopy(target, value); });
  const auto add = [](llvm::DenseSet<const Decl*>& set, const Expr* pointer) {
    if (const ValueDecl* variable = variableOf(pointer)) set.insert(variable);
  };
  if (const auto* unary = dyn_cast<UnaryOperator>(&statement); unary && unary->getOpcode() == UO_Deref) {
    add(cursors_, unary->getSubExpr());
  } else if (const auto* member = dyn_cast<MemberExpr>(&statement); member && member->isArrow()) {
    add(cursors_, member->getBase());
  } else if (const auto* element = dyn_cast<ArraySubscriptExpr>(&statement)) {
    const auto* literal = dyn_cast<IntegerLiteral>(withoutConversions(element->getIdx()));
    const auto* negation = dyn_cast<UnaryOperator>(withoutConversions(element->getIdx()));
    const auto* back = negation && isNegation(negation) ? dyn_cast<IntegerLiteral>(negation->getSubExpr()) : nullptr;
    if (literal && literal->getValue() == 0) add(readAtZero_, element->getBase());
    if (back && back->getValue() == 1) add(cursors_, element->getBase());
  } else if (const auto* pair = dyn_cast<BinaryOperator>(&statement);
             pair && (pair->isComparisonOp() || pair->getOpcode() == BO_Sub)) {
    const auto isPointer = [](const Expr* operand) {
      return withoutConversions(operand)->getType()->isPointerType() ||
             withoutConversions(operand)->getType()->isArrayType();
    };
    if (isPointer(pair->getLHS()) && isPointer(pair->getRHS()))
      for (const Expr* operand : {pair->getLHS(), pair->getRHS()}) add(compared_, operand);
  }
}

// What is copied to a cursor is one too, unless that may be moved before it is read through, or may hold another by
// then. A parameter holds each argument for a whole call.
void MovedPointers::spreadCursors() {
  for (std::vector<const Decl*> pending(cursors_.begin(), cursors_.end()); !pending.empty();) {
    const Decl* copy = pending.back();
    pending.pop_back();
    const auto sources = sourcesOfCopy_.lookup(copy);
    if (otherUses_.lookup(copy) != 0 || (!isa<ParmVarDecl>(copy) && !llvm::all_equal(sources))) continue;
    for (const Decl* source : sources)
      if (cursors_.insert(source).second) pending.push_back(source);
  }
  cursors_.insert(compared_.begin(), compared_.end());
}

// A field may be filled from its first element, and be given its bias afterwards.
bool MovedPointers::isOfCursor(const Move& move) const {
  if (move.distance && move.distance->abs().uge(longestStep)) return false;
  return cursors_.contains(move.target) || cursors_.contains(fieldOfParameter_.lookup(move.target)) ||
         (readAtZero_.contains(move.target) && !isLasting(move.target));
}

void MovedPointers::finish(model::FlowGraph& graph) {
  spreadCursors();
  graph.origin = nullptr;
  for (const Move& move : moves_)
    if (!isOfCursor(move)) graph.addFact(abi::Flow::Kind::mangled, {move.exposure, Place::Kind::exposure});
}

} // namespace gleaner::analysis
