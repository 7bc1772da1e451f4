#include "analysis/value_flows.hpp"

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
  if (const auto* argument = dyn_cast<SubstNonTypeTemplateParmExpr>(expression)) return argument->getReplacement();
  if (const auto* opaque = dyn_cast<OpaqueValueExpr>(expression)) return opaque->getSourceExpr();
  if (const auto* suspension = dyn_cast<CoroutineSuspendExpr>(expression)) return suspension->getResumeExpr();
  if (const auto* literal = dyn_cast<CompoundLiteralExpr>(expression)) return literal->getInitializer();
  if (const auto* block = dyn_cast<StmtExpr>(expression)) {
    const auto* last = dyn_cast_or_null<ValueStmt>(block->getSubStmt()->body_back());
    return last ? last->getExprStmt() : nullptr;
  }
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
    return operation->isIncrementDecrementOp() ||
                   llvm::is_contained({UO_Plus, UO_Real, UO_Imag}, operation->getOpcode())
               ? operation->getSubExpr()
               : nullptr;
  if (const auto* conversion = dyn_cast<CastExpr>(expression))
    return llvm::is_contained({CK_NoOp, CK_LValueToRValue, CK_AtomicToNonAtomic, CK_NonAtomicToAtomic, CK_FloatingCast,
                               CK_UserDefinedConversion},
                              conversion->getCastKind())
               ? conversion->getSubExpr()
               : nullptr;
  const auto* call = dyn_cast<CallExpr>(expression);
  return call && call->getDirectCallee() && passesArgumentOn(*call->getDirectCallee()) ? call->getArg(0) : nullptr;
}

bool isDeclaredAsAddress(QualType type) {
  for (const auto* alias = type->getAs<TypedefType>(); alias; alias = alias->desugar()->getAs<TypedefType>())
    if (hasName(*alias->getDecl(), {"uintptr_t", "intptr_t"})) return true;
  return false;
}

} // namespace

const Expr* ValueFlows::addressed(const Expr* pointer) {
  if (const auto* operation = dyn_cast<UnaryOperator>(pointer); operation && operation->getOpcode() == UO_AddrOf)
    return operation->getSubExpr();
  const auto* call = dyn_cast<CallExpr>(pointer);
  return call && call->getDirectCallee() && takesAddress(*call->getDirectCallee()) ? call->getArg(0) : nullptr;
}

bool ValueFlows::isStoredFunction(const Expr* pointer) {
  pointer = withoutConversions(pointer);
  return pointer->getType()->isFunctionPointerType() && !addressed(pointer);
}

Callee ValueFlows::calleeOf(const CallExpr& call) {
  if (const FunctionDecl* function = call.getDirectCallee()) return places_.named(*function);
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
  return isSeenAsWord(lvalue->getType(), pointer->getType()->getPointeeType())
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
    return isSeenAsWord(conversion->getSubExpr()->getType(), lvalue->getType()) ? places_.elements(lvalue->getType())
                                                                                : placeOf(conversion->getSubExpr());
  if (const auto* lane = dyn_cast<ArraySubscriptExpr>(lvalue); lane && lane->getBase()->getType()->isVectorType())
    return placeOf(lane->getBase());
  if (const auto* lanes = dyn_cast<ExtVectorElementExpr>(lvalue))
    return lanes->isArrow() ? pointee(lanes->getBase()) : placeOf(lanes->getBase());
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
  if (!to || !from || !type->isReferenceType() || type.getNonReferenceType().isConstQualified()) return flow(to, from);
  join(to, placeOf(from));
  if (isByte(type.getNonReferenceType())) flowOfReference(to.widened(), from);
}

void ValueFlows::flow(Kind kind, Place to, const Expr* from, abi::Key check) {
  if (!to) return;
  const Place operand = valueOf(from);
  // Beside an atomic operation, a check costs nothing.
  if (check && (isDeclaredAsAddress(withoutConversions(from)->getType()) || atomicUpdateAt(context_, *from)))
    graph_.addLikelyAddress(operand);
  graph_.add(kind, to, operand, check);
}

void ValueFlows::flowOfExposure(Kind kind, Place to, const Expr* noted) {
  for (const CallExpr* note = asNote(noted); note; note = asNote(note->getArg(0)))
    if (kindOf(*note) == Note::exposed || kindOf(*note) == Note::exposedAt)
      graph_.add(kind, to, {static_cast<abi::Key>(numberOf(*note)), Place::Kind::exposure});
}

void ValueFlows::flow(Place to, const Expr* from) {
  if (!to || !from) return;
  for (const Expr* inner = from; inner; inner = passedOn(from = inner))
    if (const CallExpr* note = asNote(inner); note && !note->getType()->isPointerType())
      flowOfExposure(Kind::copy, to, note);

  if (const auto* choice = dyn_cast<AbstractConditionalOperator>(from)) {
    flow(to, choice->getTrueExpr());
    flow(to, choice->getFalseExpr());
  } else if (from->isGLValue()) {
    // No descriptor can name an address in a bit-field that begins inside a word.
    const FieldDecl* bits = from->getSourceBitField();
    const bool isShifted = bits && bitWidthOf(*bits) > 32 && context_.getFieldOffset(bits) % 64 != 0;
    if (bits && bitWidthOf(*bits) > 32) graph_.addUntagging(to);
    graph_.add(isShifted ? Kind::exclusiveOr : Kind::copy, to, placeOf(from));
  } else if (const auto* conversion = dyn_cast<CastExpr>(from)) {
    flowOfCast(to, *conversion);
  } else if (const auto* operation = dyn_cast<BinaryOperator>(from)) {
    flowOfOperator(to, *operation);
  } else if (addressed(from)) {
    flowOfAddress(to, from);
  } else if (const auto* unary = dyn_cast<UnaryOperator>(from)) {
    flowOfOperator(to, *unary);
  } else if (const auto* call = dyn_cast<CallExpr>(from)) {
    flowOfCall(to, *call);
  } else if (const auto* atomic = dyn_cast<AtomicExpr>(from)) {
    graph_.add(Kind::copy, to, pointee(atomic->getPtr()));
  } else if (const auto* argument = dyn_cast<VAArgExpr>(from)) {
    graph_.add(Kind::copy, to, argumentsIn(argument->getSubExpr()));
  } else if (isa<MemberExpr>(from)) { // Of a structure that C returns by value.
    graph_.add(Kind::copy, to, places_.of(*cast<MemberExpr>(from)->getMemberDecl()));
  } else if (!isa<UnaryExprOrTypeTraitExpr, CXXNewExpr>(from)) {
    flowOfParts(to, *from);
  }
}

// An expression of any other kind may pass any of its words on.
void ValueFlows::flowOfParts(Place to, const Expr& whole) {
  for (const Stmt* child : whole.children())
    if (const auto* part = dyn_cast_or_null<Expr>(child); part && isWideNumber(context_, part->getType()))
      flow(to, part);
}

void ValueFlows::flowOfAddress(Place to, const Expr* pointer) {
  pointer = withoutCasts(pointer);
  const Expr* lvalue = addressed(pointer);
  const QualType type = pointer->getType()->getPointeeType();
  if (type.isNull()) return;
  if (type->isFunctionType())
    return graph_.add(Kind::copy, to, isStoredFunction(pointer) ? Places::functionPointers() : Place());
  if (!isUntypedPointer(pointer->getType())) {
    const Place scalar = lvalue && isWideNumber(context_, type) ? placeOf(lvalue) : Place();
    const Kind kind = places_.mayHoldPointers(type) ? Kind::pointerAddress : Kind::address;
    return graph_.add(kind, to, scalar ? scalar : places_.memoryOf(type));
  }
  lvalue ? flowOfReference(to, lvalue) : flow(Kind::retyping, to, pointer);
}

// The place of a reference to a byte has a twin, which stands for its address.
void ValueFlows::flowOfReference(Place to, const Expr* byte) {
  while (const Expr* inner = passedOn(byte)) byte = inner;
  const auto* call = dyn_cast<CallExpr>(byte);
  const auto* operation = dyn_cast<UnaryOperator>(byte);
  const auto* name = dyn_cast<DeclRefExpr>(byte);
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(byte))
    flowOfAddress(to, element->getBase());
  else if (operation && operation->getOpcode() == UO_Deref)
    flowOfAddress(to, operation->getSubExpr());
  else if (call && call->getDirectCallee() && isStringMember(*call->getDirectCallee()))
    graph_.add(Kind::address, to, Places::text());
  else if (call || (name && name->getDecl()->getType()->isReferenceType()))
    graph_.add(Kind::retyping, to, placeOf(byte).widened());
  else
    graph_.add(Kind::address, to, places_.memoryBehind(byte));
}

void ValueFlows::flowOfBits(Place to, const Expr* source) {
  if (source->getType()->isPointerType())
    flowOfAddress(to, source);
  else if (source->getType()->isScalarType() || source->getType()->isVectorType())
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
  case CK_VectorSplat:
    return operand->getType()->isPointerType() ? flowOfAddress(to, operand) : flow(to, operand);
  case CK_IntegralToPointer:
    return flow(Kind::retyping, to, operand);
  case CK_ArrayToPointerDecay:
    return graph_.add(Kind::address, to, places_.memoryBehind(operand));
  case CK_IntegralCast:
    return isWide(operand) && !isWide(&conversion) ? flow(Kind::narrowing, to, operand) : flow(to, operand);
  case CK_IntegralToFloating:
  case CK_FloatingToIntegral:
    return isWide(operand) && isWide(&conversion) ? flow(Kind::scaling, to, operand) : void();
  case CK_LValueToRValueBitCast:
    return flowOfBits(to, operand);
  default:
    return isWide(operand) && isWide(&conversion) ? flow(to, operand) : void();
  }
}

void ValueFlows::flowOfCall(Place to, const CallExpr& call) {
  const FunctionDecl* function = call.getDirectCallee();
  if (function && isBitCast(*function)) return flowOfBits(to, call.getArg(0));
  if (function && isStringMember(*function) && call.getType()->isPointerType())
    return graph_.add(Kind::address, to, Places::text());
  const StringRef name = function && function->getIdentifier() ? function->getName() : "";
  if (name.starts_with("__sync_") && call.getNumArgs() > 0) return graph_.add(Kind::copy, to, pointee(call.getArg(0)));
  if (name.starts_with("__builtin_bswap") || name.starts_with("__builtin_rotate") ||
      name.starts_with("__builtin_bitreverse"))
    return flow(Kind::shift, to, call.getArg(0));

  const bool isBuiltIn = function && function->getBuiltinID() != 0;
  // Such a function, like realloc or __builtin_expect, may return its first argument.
  if (isBuiltIn && call.getNumArgs() > 0 &&
      (context_.hasSameType(call.getArg(0)->getType(), call.getType()) ||
       (name.contains("align") && isObjectPointer(call.getArg(0)->getType()))))
    flowOfBits(to, call.getArg(0));
  if (function && isIntrinsic(*function) && !to.isNarrow) flowOfArguments(Kind::copy, to, call);
  // As llround does.
  if (isBuiltIn && call.getNumArgs() == 1 && call.getArg(0)->getType()->isRealFloatingType() &&
      call.getType()->isIntegerType())
    flow(Kind::scaling, to, call.getArg(0));
  if (!isBuiltIn) graph_.add(Kind::copy, to, places_.result(calleeOf(call), call.getType()));
  // As htonl does.
  if (function && !function->hasBody() && isOfTheSystem(*function) && call.getNumArgs() > 0 &&
      !name.contains("expect") && call.getType()->isIntegerType() &&
      context_.hasSameType(call.getArg(0)->getType(), call.getType()))
    flow(Kind::foreign, to, call.getArg(0));
}

void ValueFlows::flowOfArguments(Kind kind, Place to, const CallExpr& call) {
  if (kind == Kind::copy) graph_.addUntagging(to);
  for (const Expr* argument : call.arguments())
    if (isWideNumber(context_, argument->getType()))
      flow(kind, to, argument);
    else if (pointsToWideNumber(argument))
      graph_.add(Kind::copy, to, pointee(argument));
}

// A list that is not a local variable may be any function's.
Place ValueFlows::argumentsIn(const Expr* list) {
  const auto* name = dyn_cast<DeclRefExpr>(withoutConversions(list));
  const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  if (variable && variable->isLocalVarDecl() && variable->getType()->isArrayType())
    return places_.argumentsIn(*variable);
  return Places::anyVariadicArguments();
}

} // namespace gleaner::analysis
