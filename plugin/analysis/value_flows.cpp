#include "analysis/value_flows.hpp"

#include <bit>

#include "analysis/clang_versions.hpp"
#include "analysis/library_rules.hpp"
#include "analysis/notes.hpp"
#include "analysis/statements.hpp"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"

namespace gleaner::analysis {

using namespace clang;

namespace {

// What is inside an expression that only wraps another, or null.
const Expr* wrapped(const Expr* expression) {
  if (const Stmt* inner = unwrapped(const_cast<Expr*>(expression)); inner != expression) return cast<Expr>(inner);
  if (const Expr* inner = expression->IgnoreParens(); inner != expression) return inner;
  if (const auto* full = dyn_cast<FullExpr>(expression)) return full->getSubExpr();
  if (const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(expression)) return temporary->getSubExpr();
  if (const auto* opaque = dyn_cast<OpaqueValueExpr>(expression)) return opaque->getSourceExpr();
  if (const auto* suspension = dyn_cast<CoroutineSuspendExpr>(expression)) return suspension->getResumeExpr();
  if (const auto* literal = dyn_cast<CompoundLiteralExpr>(expression)) return literal->getInitializer();
  if (const auto* block = dyn_cast<StmtExpr>(expression))
    return dyn_cast_or_null<Expr>(block->getSubStmt()->body_back());
  if (const auto* list = dyn_cast<InitListExpr>(expression))
    return list->getNumInits() == 1 ? list->getInit(0) : nullptr;
  if (const auto* name = dyn_cast<DeclRefExpr>(expression); name && isa<BindingDecl>(name->getDecl()))
    return cast<BindingDecl>(name->getDecl())->getBinding();
  return nullptr;
}

// The expression whose value this one simply is, or null.
const Expr* passedOn(const Expr* expression) {
  if (const Expr* inner = wrapped(expression)) return inner;
  if (const auto* operation = dyn_cast<BinaryOperator>(expression)) {
    if (operation->isAssignmentOp()) return operation->getLHS();
    return operation->isCommaOp() ? operation->getRHS() : nullptr;
  }
  if (const auto* operation = dyn_cast<UnaryOperator>(expression))
    return operation->isIncrementDecrementOp() || operation->getOpcode() == UO_Plus ? operation->getSubExpr() : nullptr;
  if (const auto* conversion = dyn_cast<CastExpr>(expression))
    return llvm::is_contained({CK_NoOp, CK_LValueToRValue, CK_AtomicToNonAtomic, CK_NonAtomicToAtomic, CK_FloatingCast},
                              conversion->getCastKind())
               ? conversion->getSubExpr()
               : nullptr;
  const auto* call = dyn_cast<CallExpr>(expression);
  return call && call->getDirectCallee() && passesArgumentOn(*call->getDirectCallee()) ? call->getArg(0) : nullptr;
}

const BinaryOperator* asOperator(const Expr* expression, std::initializer_list<BinaryOperatorKind> kinds) {
  const auto* operation = dyn_cast<BinaryOperator>(expression->IgnoreParenCasts());
  return operation && llvm::is_contained(kinds, operation->getOpcode()) ? operation : nullptr;
}

bool isShift(const Expr* expression) { return asOperator(expression, {BO_Shl, BO_Shr}); }

// Tags go in an address's low bits and its top 17.
bool touchesOnlyTags(std::int64_t constant) { return (constant & 0x0000'7fff'ffff'fff0) == 0; }

} // namespace

std::optional<std::int64_t> ValueFlows::constantOf(const Expr* expression) const {
  Expr::EvalResult result;
  if (expression->isValueDependent() || !expression->EvaluateAsInt(result, context_)) return {};
  return result.Val.getInt().extOrTrunc(64).getZExtValue();
}

const Expr* ValueFlows::addressed(const Expr* pointer) {
  if (const auto* operation = dyn_cast<UnaryOperator>(pointer); operation && operation->getOpcode() == UO_AddrOf)
    return operation->getSubExpr();
  const auto* call = dyn_cast<CallExpr>(pointer);
  return call && call->getDirectCallee() && takesAddress(*call->getDirectCallee()) ? call->getArg(0) : nullptr;
}

Callee ValueFlows::calleeOf(const CallExpr& call) {
  if (const FunctionDecl* function = call.getDirectCallee()) {
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    return method && method->isVirtual() ? Places::anyOverrider(*method) : places_.direct(*function);
  }
  QualType type = call.getCallee()->getType();
  if (const auto* member = dyn_cast<BinaryOperator>(call.getCallee()->IgnoreParens()); member && member->isPtrMemOp())
    type = member->getRHS()->getType();
  return places_.indirect(type->getPointeeType().isNull() ? type : type->getPointeeType());
}

Place ValueFlows::pointee(const Expr* pointer) {
  const Expr* inner = withoutCasts(pointer);
  const Expr* lvalue = addressed(inner);
  if (!lvalue || !lvalue->getType()->isScalarType()) {
    const QualType type = pointer->IgnoreParenImpCasts()->getType();
    return type->isPointerType() || type->isArrayType()
               ? places_.elements(QualType(type->getPointeeOrArrayElementType(), 0))
               : Place();
  }
  spent_.insert(inner);
  return isPointerAsNumber(lvalue->getType(), pointer->getType()->getPointeeType())
             ? places_.elements(pointer->getType()->getPointeeType())
             : placeOf(lvalue);
}

Place ValueFlows::placeOf(const Expr* lvalue) {
  while (const Expr* inner = passedOn(lvalue)) lvalue = inner;
  if (const auto* name = dyn_cast<DeclRefExpr>(lvalue)) return places_.of(*name->getDecl());
  if (const auto* member = dyn_cast<MemberExpr>(lvalue)) return places_.of(*member->getMemberDecl());
  if (const auto* operation = dyn_cast<UnaryOperator>(lvalue); operation && operation->getOpcode() == UO_Deref)
    return pointee(operation->getSubExpr());
  if (const auto* conversion = dyn_cast<CastExpr>(lvalue); conversion &&
                                                           conversion->getCastKind() == CK_LValueBitCast &&
                                                           conversion->getSubExpr()->getType()->isScalarType())
    return isPointerAsNumber(conversion->getSubExpr()->getType(), lvalue->getType())
               ? places_.elements(lvalue->getType())
               : placeOf(conversion->getSubExpr());
  if (const auto* call = dyn_cast<CallExpr>(lvalue); call && call->isGLValue())
    return places_.result(calleeOf(*call), call->getType());
  if (const auto* choice = dyn_cast<AbstractConditionalOperator>(lvalue); choice && choice->isGLValue()) {
    const Place either = places_.temporary(choice->getType());
    for (const Expr* branch : {choice->getTrueExpr(), choice->getFalseExpr()}) join(either, placeOf(branch));
    return either;
  }
  return lvalue->isGLValue() ? places_.elements(lvalue->getType()) : valueOf(lvalue);
}

Place ValueFlows::valueOf(const Expr* expression) {
  const Place value = places_.temporary(expression->getType());
  flow(value, expression);
  return value;
}

void ValueFlows::bind(Place to, QualType type, const Expr* from) {
  if (to && from && type->isReferenceType() && !type.getNonReferenceType().isConstQualified())
    join(to, placeOf(from));
  else
    flow(to, from);
}

void ValueFlows::flow(Kind kind, Place to, const Expr* from) { graph_.add(kind, to, valueOf(from)); }

void ValueFlows::flowOfExposure(Kind kind, Place to, const Expr* noted) {
  for (const CallExpr* note = asNote(noted); note; note = asNote(note->getArg(0)))
    if (kindOf(*note) == Note::exposed || kindOf(*note) == Note::exposedAt)
      graph_.add(kind, to, {static_cast<abi::Key>(numberOf(*note)), Place::Kind::exposure});
}

void ValueFlows::flow(Place to, const Expr* from) {
  if (!to || !from) return;
  for (const Expr* inner = from; inner; inner = passedOn(from = inner))
    if (const CallExpr* note = asNote(inner); note && !note->getType()->isPointerType())
      flowOfExposure(isa<BinaryOperator>(unwrapped(const_cast<Expr*>(inner))) ? Kind::bias : Kind::copy, to, note);

  if (const auto* choice = dyn_cast<AbstractConditionalOperator>(from)) {
    flow(to, choice->getTrueExpr());
    flow(to, choice->getFalseExpr());
  } else if (from->isGLValue()) {
    // No descriptor can name an address in a bit-field that begins inside a word.
    const FieldDecl* bits = from->getSourceBitField();
    const bool isShifted = bits && bitWidthOf(*bits) > 32 && context_.getFieldOffset(bits) % 64 != 0;
    graph_.add(isShifted ? Kind::exclusiveOr : Kind::copy, to, placeOf(from));
  } else if (const auto* conversion = dyn_cast<CastExpr>(from)) {
    flowOfCast(to, *conversion);
  } else if (const auto* operation = dyn_cast<BinaryOperator>(from)) {
    flowOfOperator(to, *operation);
  } else if (addressed(from)) {
    flowOfAddress(to, from);
  } else if (const auto* unary = dyn_cast<UnaryOperator>(from)) {
    if (unary->getOpcode() == UO_Not || unary->getOpcode() == UO_Minus) flow(Kind::shift, to, unary->getSubExpr());
  } else if (const auto* call = dyn_cast<CallExpr>(from)) {
    flowOfCall(to, *call);
  } else if (const auto* atomic = dyn_cast<AtomicExpr>(from)) {
    graph_.add(Kind::copy, to, pointee(atomic->getPtr()));
  } else if (isa<VAArgExpr>(from)) {
    graph_.add(Kind::copy, to, Places::variadicArguments());
  } else if (isa<MemberExpr>(from)) { // Of a structure that C returns by value.
    graph_.add(Kind::copy, to, places_.of(*cast<MemberExpr>(from)->getMemberDecl()));
  }
}

// `to` is a number or an untyped pointer that points where `pointer` does.
void ValueFlows::flowOfAddress(Place to, const Expr* pointer) {
  pointer = withoutCasts(pointer);
  const Expr* lvalue = addressed(pointer);
  const QualType type = pointer->getType()->getPointeeType();
  if (type.isNull() || type->isFunctionType()) return;
  if (!isUntypedPointer(pointer->getType())) {
    const Place scalar = lvalue && isWideNumber(context_, type) ? placeOf(lvalue) : Place();
    if (!type->isPointerType()) graph_.add(Kind::address, to, scalar ? scalar : places_.memoryOf(type));
    return;
  }
  if (!lvalue) return flow(Kind::retyping, to, pointer);
  lvalue = lvalue->IgnoreParens();
  const auto* call = dyn_cast<CallExpr>(lvalue);
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(lvalue))
    flowOfAddress(to, element->getBase());
  else if (call && call->getDirectCallee() && isStringMember(*call->getDirectCallee()))
    graph_.add(Kind::address, to, Places::text());
}

void ValueFlows::flowOfBits(Place to, const Expr* source) {
  if (source->getType()->isPointerType())
    flowOfAddress(to, source);
  else if (source->getType()->isScalarType())
    flow(to, source);
  else
    for (const Place part : places_.wideNumbersIn(source->getType())) graph_.add(Kind::copy, to, part);
}

void ValueFlows::flowOfCast(Place to, const CastExpr& conversion) {
  const Expr* operand = conversion.getSubExpr();
  const auto isWide = [&](const Expr* expression) { return isWideNumber(context_, expression->getType()); };
  switch (conversion.getCastKind()) {
  case CK_PointerToIntegral:
    flowOfExposure(isWide(&conversion) ? Kind::copy : Kind::narrowing, to, operand);
    return flowOfAddress(to, operand);
  case CK_BitCast:
    return flowOfAddress(to, operand);
  case CK_IntegralToPointer:
    return flow(Kind::retyping, to, operand);
  case CK_IntegralCast:
    return isWide(operand) && !isWide(&conversion) ? flow(Kind::narrowing, to, operand) : flow(to, operand);
  case CK_IntegralToFloating:
  case CK_FloatingToIntegral:
    return isWide(operand) && isWide(&conversion) ? flow(Kind::scaling, to, operand) : void();
  case CK_LValueToRValueBitCast:
    return flowOfBits(to, operand);
  default:
    return;
  }
}

void ValueFlows::flowOfCall(Place to, const CallExpr& call) {
  const FunctionDecl* function = call.getDirectCallee();
  if (function && isBitCast(*function)) return flowOfBits(to, call.getArg(0));
  if (function && isStringMember(*function) && call.getType()->isPointerType())
    return graph_.add(Kind::address, to, Places::text());
  const StringRef name = function && function->getIdentifier() ? function->getName() : "";
  if (name.starts_with("__sync_") && call.getNumArgs() > 0) return graph_.add(Kind::copy, to, pointee(call.getArg(0)));
  if (name.starts_with("__builtin_bswap") || name.starts_with("__builtin_rotate"))
    return flow(Kind::shift, to, call.getArg(0));

  const bool isBuiltIn = function && function->getBuiltinID() != 0;
  // Such a function, like realloc or __builtin_expect, may return its first argument.
  if (isBuiltIn && call.getNumArgs() > 0 && context_.hasSameType(call.getArg(0)->getType(), call.getType()))
    flow(to, call.getArg(0));
  if (!isBuiltIn) graph_.add(Kind::copy, to, places_.result(calleeOf(call), call.getType()));
}

// A small mask keeps too little to matter, unless a shift brings each byte to it in turn.
void ValueFlows::flowOfMask(Place to, const Expr* left, const Expr* right) {
  if (!constantOf(right)) std::swap(left, right);
  const std::optional<std::uint64_t> mask = constantOf(right);
  const auto isOneLess = [&](const Expr* operand) {
    const BinaryOperator* difference = asOperator(operand, {BO_Sub});
    return difference && constantOf(difference->getRHS()) == 1;
  };
  if (mask && *mask > UINT32_MAX) return flow(to, left);
  if (mask) return *mask > UINT16_MAX || isShift(left) ? flow(Kind::narrowing, to, left) : void();
  if (isOneLess(left) || isOneLess(right)) return flow(Kind::mask, to, isOneLess(left) ? right : left);
  flow(to, left);
  flow(to, right);
}

void ValueFlows::flowOfSum(Place to, const Expr* left, const Expr* right, bool subtracts) {
  if (!subtracts && !constantOf(right)) std::swap(left, right);
  if (const std::optional<std::int64_t> constant = constantOf(right)) {
    flow(to, left);
    const bool isLarge = *constant > INT32_MAX || *constant < INT32_MIN;
    if (isLarge && !touchesOnlyTags(*constant)) flow(Kind::shift, to, left);
  } else if (subtracts) {
    const auto* base = dyn_cast<CastExpr>(right->IgnoreParens());
    const bool isChecked = base && base->getCastKind() == CK_PointerToIntegral && asNote(left);
    if (base && base->getCastKind() == CK_PointerToIntegral) flowOfExposure(Kind::difference, to, base->getSubExpr());
    flow(isChecked ? Kind::copy : Kind::difference, to, left);
  } else {
    flow(Kind::sum, to, left);
    flow(Kind::sum, to, right);
  }
}

// A step and its inverse in one expression only clear bits. Other products are hashes or sizes.
void ValueFlows::flowOfScaling(Place to, BinaryOperatorKind operation, const Expr* left, const Expr* right) {
  const BinaryOperatorKind inverse = operation == BO_Shl ? BO_Shr : operation == BO_Shr ? BO_Shl : BO_Div;
  if (const BinaryOperator* earlier = asOperator(left, {inverse});
      earlier && operation != BO_Div && constantOf(earlier->getRHS()) == constantOf(right))
    return flow(to, earlier->getLHS());
  const std::optional<std::uint64_t> amount = constantOf(right);
  const bool isShiftOperator = BinaryOperator::isShiftOp(operation);
  if (!isShiftOperator && !std::has_single_bit(amount.value_or(0))) return;
  const std::uint64_t bits = isShiftOperator ? amount.value_or(32) : std::countr_zero(amount.value_or(0));
  // A shift by 47 or more moves nothing but a tag.
  if (bits < 47) flow(bits <= 8 ? Kind::scaling : Kind::shift, to, left);
}

// Whether an operand can only change the low bits, where tags are.
bool ValueFlows::isLowTag(const Expr* operand) const {
  const BinaryOperator* masked = asOperator(operand, {BO_And});
  return context_.getTypeSize(operand->IgnoreParenCasts()->getType()) <= 8 ||
         (masked && touchesOnlyTags(constantOf(masked->getRHS()).value_or(-1)));
}

void ValueFlows::flowOfOperator(Place to, const BinaryOperator& operation) {
  const BinaryOperatorKind kind = operation.isCompoundAssignmentOp()
                                      ? BinaryOperator::getOpForCompoundAssignment(operation.getOpcode())
                                      : operation.getOpcode();
  const Expr *left = operation.getLHS(), *right = operation.getRHS();
  if (operation.getType()->isPointerType()) return flow(to, left->getType()->isPointerType() ? left : right);
  if (kind == BO_Sub && right->getType()->isPointerType()) return flowOfExposure(Kind::difference, to, right);
  if (!to || !operation.getType()->isIntegralOrEnumerationType()) return;
  switch (kind) {
  case BO_And:
    return flowOfMask(to, left, right);
  case BO_Or:
    if (constantOf(right)) return flow(to, left);
    flow(Kind::sum, to, left);
    return flow(Kind::sum, to, right);
  case BO_Add:
  case BO_Sub:
    return flowOfSum(to, left, right, kind == BO_Sub);
  case BO_Xor:
    if (touchesOnlyTags(constantOf(right).value_or(-1)) || isLowTag(right)) return flow(to, left);
    // A shifted operand is being mixed into a hash, or is a key.
    for (const Expr* operand : {left, right})
      if (!isShift(operand)) flow(Kind::exclusiveOr, to, operand);
    return;
  case BO_Rem:
    return flow(Kind::mask, constantOf(right) > UINT32_MAX ? to : Place(), left);
  case BO_Shl:
  case BO_Shr:
  case BO_Mul:
  case BO_Div:
    return flowOfScaling(to, kind, left, right);
  default:
    return;
  }
}

} // namespace gleaner::analysis
