#include "emit/arithmetic_notes.hpp"

#include "analysis/library_rules.hpp"
#include "analysis/moved_pointers.hpp"
#include "analysis/statements.hpp"
#include "clang/AST/ExprCXX.h"

namespace gleaner::emit {

using namespace clang;
using analysis::Note;
using analysis::variableOf;
using analysis::withoutCasts;

namespace {

bool isWord(const ASTContext& context, QualType type) {
  return type->isIntegralOrEnumerationType() && !type->isBitIntType() && context.getTypeSize(type) == 64;
}

// A note passes its value in one register.
bool fitsNote(const ASTContext& context, const Expr& operand) {
  return operand.isPRValue() && operand.getType()->isBuiltinType() && operand.getType()->isIntegerType() &&
         context.getTypeSize(operand.getType()) <= 64;
}

// Whether an operation clears or sets bits that a constant or an alignment gives.
bool rounds(const ASTContext& context, const BinaryOperator& operation) {
  const BinaryOperatorKind kind = analysis::arithmeticOf(operation);
  if (kind != BO_And && kind != BO_Or) return false;
  const auto* inverse = dyn_cast<UnaryOperator>(operation.getRHS()->IgnoreParenCasts());
  if (inverse && isa<BinaryOperator>(inverse->getSubExpr()->IgnoreParenCasts())) return kind == BO_And;
  return !operation.isInstantiationDependent() && operation.getRHS()->isEvaluatable(context);
}

} // namespace

ArithmeticNotes::ArithmeticNotes(FunctionDecl& function, analysis::Keys& keys, NoteWriter& notes)
    : function_(function), context_(function.getASTContext()), keys_(keys), notes_(notes) {
  analysis::forEachPointerCopy(function, [&](const ValueDecl* target, const Expr* value) { noteCopy(target, value); });
}

ArithmeticNotes::Origin ArithmeticNotes::originOf(const Expr* pointer) const {
  pointer = withoutCasts(pointer);
  if (const auto* creation = dyn_cast<CXXNewExpr>(pointer))
    return creation->isArray() ? Origin::allocation : Origin::call;
  const auto* call = dyn_cast<CallExpr>(pointer);
  if (!call) return isa<DeclRefExpr, MemberExpr>(pointer) ? origins_.lookup(variableOf(pointer)) : Origin::unknown;
  const FunctionDecl* function = call->getDirectCallee();
  if (function && analysis::hasName(*function, {"malloc", "calloc", "realloc", "aligned_alloc", "GC_malloc"}))
    return Origin::allocation;
  const bool givesBuffer = function && analysis::hasName(*function, {"data", "get", "release", "allocate"});
  return givesBuffer || call->getType()->isVoidPointerType() ? Origin::call : Origin::unknown;
}

void ArithmeticNotes::noteCopy(const ValueDecl* target, const Expr* value) {
  for (const Expr* move : analysis::movesIn(target, value)) moves_.insert(move);
  // In `p = p - n`, the right side has not been seen yet, and needs the old origin.
  const auto* sum = dyn_cast<BinaryOperator>(withoutCasts(value));
  if (target && (!sum || analysis::arithmeticOf(*sum) != BO_Sub)) origins_[target] = originOf(value);
}

// A pointer that is fresh from an allocation is checked wherever it goes. Before its start, it is surely hidden.
void ArithmeticNotes::noteOffset(Expr& move, bool subtracts) {
  Stmt*& offset = analysis::operandOf(move, 1);
  const auto* base = cast<Expr>(analysis::operandOf(move, 0));
  const Origin origin = isa<BinaryOperator>(move) ? originOf(base) : Origin::unknown;
  const bool isFresh = subtracts ? origin != Origin::unknown : origin == Origin::allocation && !variableOf(base);
  if (isa<CompoundAssignOperator>(move)) origins_.erase(variableOf(base));
  if ((!isFresh && !moves_.contains(&move)) || !fitsNote(context_, *cast<Expr>(offset)) ||
      move.isInstantiationDependent() || (!isa<CompoundAssignOperator>(move) && base->isEvaluatable(context_)))
    return;
  const std::string text = (isFresh ? analysis::biasedExposure.str() : "") +
                           (subtracts && origin == Origin::allocation ? "" : analysis::quietExposure.str());
  notes_.around(offset, Note::offset, {keys_.of(move.getExprLoc()), text});
}

// `--p` has no operand to note, so it becomes `p -= 1`. The note for `p--` goes around its old value.
void ArithmeticNotes::noteStep(Stmt*& slot, UnaryOperator& step) {
  if (!moves_.contains(&step) || slot != &step || step.isInstantiationDependent()) return;
  Expr* pointer = step.getSubExpr();
  if (!pointer->getType()->isPointerType()) return;
  if (step.isPostfix())
    return notes_.around(slot, Note::offset, {keys_.of(step.getExprLoc()), analysis::quietExposure});
  Expr* one = IntegerLiteral::Create(context_, llvm::APInt(32, 1), context_.IntTy, step.getOperatorLoc());
  const bool isLValue = context_.getLangOpts().CPlusPlus;
  const QualType type = step.getType().getUnqualifiedType();
  auto* sum = CompoundAssignOperator::Create(context_, pointer, one, step.isIncrementOp() ? BO_AddAssign : BO_SubAssign,
                                             isLValue ? pointer->getType() : type, isLValue ? VK_LValue : VK_PRValue,
                                             OK_Ordinary, step.getOperatorLoc(), {}, type, type);
  slot = sum;
  moves_.insert(sum);
  noteOffset(*sum, false);
}

bool ArithmeticNotes::mayBeAddress(const Expr* operand) const {
  if (!isWord(context_, operand->getType())) return false;
  operand = operand->IgnoreParens();
  if (const auto* conversion = dyn_cast<CastExpr>(operand); conversion && conversion->getCastKind() == CK_IntegralCast)
    return mayBeAddress(conversion->getSubExpr());
  if (const auto* earlier = dyn_cast<BinaryOperator>(operand);
      earlier && (earlier->isMultiplicativeOp() || earlier->isShiftOp()))
    return false;
  return !operand->isInstantiationDependent() && (operand->isGLValue() || !operand->isEvaluatable(context_));
}

void ArithmeticNotes::noteIntegers(BinaryOperator& operation) {
  const BinaryOperatorKind kind = analysis::arithmeticOf(operation);
  const Expr *left = operation.getLHS(), *right = operation.getRHS();
  if (kind == BO_And)
    for (const Expr* operand : {left, right}) masked_.insert(analysis::withoutConversions(operand));
  if (!isWord(context_, left->getType()) || !fitsNote(context_, *right) ||
      !(llvm::is_contained({BO_Add, BO_Sub, BO_Mul, BO_Div, BO_Shl, BO_Shr, BO_Xor}, kind) ||
        rounds(context_, operation)))
    return;
  const auto* literal = dyn_cast<IntegerLiteral>(right->IgnoreParenImpCasts());
  if (literal && literal->getValue().ult(16) && kind == BO_Add) return;
  if (mayBeAddress(left) || mayBeAddress(right))
    notes_.around(analysis::operandOf(operation, 1), Note::operand, {keys_.of(operation.getOperatorLoc())});
}

// `-address & mask` is how far an address is from being aligned.
void ArithmeticNotes::noteInteger(UnaryOperator& operation) {
  const bool mangles = operation.getOpcode() == UO_Not || operation.getOpcode() == UO_Minus;
  if (mangles && !masked_.contains(&operation) && fitsNote(context_, *operation.getSubExpr()) &&
      mayBeAddress(operation.getSubExpr()))
    notes_.around(analysis::operandOf(operation, 0), Note::operand, {keys_.of(operation.getOperatorLoc())});
}

void ArithmeticNotes::noteStatement(Stmt*& slot) {
  Stmt& statement = *analysis::unwrapped(slot);
  analysis::forEachPointerCopy(statement, function_,
                               [&](const ValueDecl* target, const Expr* value) { noteCopy(target, value); });
  if (auto* operation = dyn_cast<BinaryOperator>(&statement)) {
    const BinaryOperatorKind kind = analysis::arithmeticOf(*operation);
    if (BinaryOperator::isAdditiveOp(kind) && operation->getLHS()->getType()->isPointerType())
      noteOffset(*operation, kind == BO_Sub);
    else
      noteIntegers(*operation);
  } else if (auto* unary = dyn_cast<UnaryOperator>(&statement)) {
    unary->isIncrementDecrementOp() ? noteStep(slot, *unary) : noteInteger(*unary);
  } else if (auto* element = dyn_cast<ArraySubscriptExpr>(&statement)) {
    noteOffset(*element, true);
  }
}

} // namespace gleaner::emit
