#include "analysis/reinterpretation.hpp"

#include "analysis/allocation_sites.hpp"
#include "analysis/library_rules.hpp"
#include "analysis/statements.hpp"
#include "clang/AST/ExprCXX.h"

namespace gleaner::analysis {

using namespace clang;

bool isBlank(const Expr& object) {
  const auto* name = dyn_cast<DeclRefExpr>(object.IgnoreParens());
  const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return variable && variable->isLocalVarDecl() &&
         (!variable->hasInit() ||
          isa<IntegerLiteral, GNUNullExpr, CXXNullPtrLiteralExpr>(withoutConversions(variable->getInit())));
}

bool isOfLocalUnion(const MemberExpr& member) {
  const auto* field = dyn_cast<FieldDecl>(member.getMemberDecl());
  const auto* name = dyn_cast<DeclRefExpr>(member.getBase()->IgnoreParens());
  const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return field && field->getParent()->isUnion() &&
         (variable ? variable->hasLocalStorage() && !variable->getType()->isReferenceType()
                   : isa<MaterializeTemporaryExpr, CompoundLiteralExpr>(member.getBase()->IgnoreParens()));
}

// In a type for values, such as a NaN box, the parts that are written are tags and numbers.
void Reinterpretation::visitHalves(const FieldDecl& member, Place word) {
  for (const Place part : narrowPartsOf(member.getType(), {})) {
    graph_.add(Kind::narrowing, part, word);
    if (member.getParent()->getParentFunctionOrMethod()) graph_.add(Kind::shift, word, part);
  }
}

SmallVector<Place> Reinterpretation::numbersIn(const FieldDecl& member) {
  return isWideNumber(context_, member.getType()) ? SmallVector<Place>{places_.of(member)}
                                                  : places_.wideNumbersIn(member.getType());
}

// A local union is there to convert. Any other is most likely a variant, whose numbers are only copied in and out.
void Reinterpretation::visitUnionMember(const MemberExpr& member) {
  const auto* field = dyn_cast<FieldDecl>(member.getMemberDecl());
  if (!field || !field->getParent()->isUnion() || isInLibrary(*field)) return;
  const bool converts = isOfLocalUnion(member);
  if (!unions_.insert({field, converts}).second) return;
  visitPatchingMember(*field);
  const Place shared = graph_.newLocal();
  if (converts)
    for (const FieldDecl* other : field->getParent()->fields()) retarget(field->getType(), other->getType());
  for (const FieldDecl* other : field->getParent()->fields())
    for (const Place number : other == field ? SmallVector<Place>() : numbersIn(*other)) {
      values_.join(shared, number);
      visitHalves(*field, number);
      if (places_.holdsPointers(field->getType())) graph_.addFact(converts ? Kind::converted : Kind::overlaid, number);
    }
  if (llvm::count_if(field->getParent()->fields(), [&](const FieldDecl* part) { return !numbersIn(*part).empty(); }) >
      1)
    for (const Place number : numbersIn(*field)) values_.join(shared, number);
}

// An integer may lead to another object if it is added to an object's own address, or to one that then gets a type, or
// if it comes straight from a field.
void Reinterpretation::visitSum(const Expr* expression, bool isRetyped) {
  expression = withoutCasts(expression);
  const auto* sum = dyn_cast<BinaryOperator>(expression);
  const auto* element = dyn_cast<ArraySubscriptExpr>(expression);
  if (!element &&
      !(sum && (sum->isAdditiveOp() || sum->getOpcode() == BO_AddAssign) && sum->getType()->isPointerType()))
    return;
  const Expr *base = sum ? sum->getLHS() : element->getBase(), *offset = sum ? sum->getRHS() : element->getIdx();
  if (!base->getType()->isPointerType()) std::swap(base, offset);
  // In `node + node->next`, the field is of the base's own type.
  const auto* member = dyn_cast<MemberExpr>(withoutConversions(offset));
  const bool isFromField = member && (isUntypedPointer(base->getType()) ||
                                      member->getMemberDecl()->getDeclContext() ==
                                          base->getType()->getPointeeOrArrayElementType()->getAsRecordDecl());
  // GNU C's other way of turning a number into a pointer.
  if (withoutConversions(base)->isNullPointerConstant(context_, Expr::NPC_ValueDependentIsNotNull))
    graph_.addFact(Kind::converted, values_.valueOf(offset));
  base = withoutCasts(base);
  if (isRetyped || isFromField || isa<CXXThisExpr>(base) || ValueFlows::addressed(base))
    graph_.addFact(Kind::added, values_.valueOf(offset));
}

void Reinterpretation::visitCast(const CastExpr& conversion, bool isInLibrary) {
  const QualType type = conversion.getType();
  const Expr* operand = conversion.getSubExpr();
  if (conversion.getCastKind() == CK_IntegralToPointer && isObjectPointer(type)) {
    graph_.addFact(Kind::converted, values_.valueOf(operand), places_.viewOf(type->getPointeeType()));
    if (isInLibrary) return;
    visitWritableView(type->getPointeeType(), operand);
    if (!places_.viewOf(type->getPointeeType())) load(places_.wideNumbersIn(type->getPointeeType()), operand);
  } else if (isInLibrary) {
    return;
  } else if (conversion.getCastKind() == CK_LValueBitCast || conversion.getCastKind() == CK_LValueToRValueBitCast) {
    if (!type->isScalarType() || isObjectPointer(type)) read(type, operand->getType(), placesIn(operand));
    if (conversion.isGLValue()) visitReferenceCast(type, operand);
  } else if (isa<CXXConstCastExpr>(conversion) && conversion.isGLValue() && !type.isConstQualified()) {
    // What is written to it is not followed back through a reference to const.
    graph_.addFact(Kind::overlaid, isWideNumber(context_, type) ? values_.placeOf(operand) : Place());
  } else if (conversion.getCastKind() == CK_BitCast && type->isPointerType()) {
    visitPointerCast(type->getPointeeType(), operand);
  }
}

void Reinterpretation::visitReferenceCast(QualType type, const Expr* object) {
  if (!object->getType()->isScalarType()) overlay(type, object->getType(), placesIn(object));
  if (isByte(object->getType())) {
    const Place address = graph_.newLocal();
    values_.flowOfReference(address, object);
    graph_.addFact(Kind::viewed, address, places_.viewOf(type));
  }
  visitRetypedObject(object->getType(), type, object);
}

void Reinterpretation::visitPointerCast(QualType pointee, const Expr* pointer) {
  if (!pointee->isFunctionType() && ValueFlows::isStoredFunction(pointer))
    graph_.addFact(Kind::overlaid, Places::functionPointers());
  view(pointee, pointer);
  visitWritableView(pointee, pointer);
  visitSum(pointer, !isByte(pointee));
  if (const QualType source = pointeeOf(pointer); !source.isNull())
    visitRetypedObject(source, pointee, ValueFlows::addressed(withoutCasts(pointer)));
}

// Code that cannot be followed may now copy bytes or numbers into a pointer, or out of a number.
void Reinterpretation::visitRetypedObject(QualType actual, QualType seenAs, const Expr* object) {
  if (writtenWhole_.contains(object)) return;
  visitPatchingCast(actual, seenAs, object);
  const bool isBytes = seenAs->isVoidType() || isByte(seenAs);
  if (object && isWideNumber(context_, actual)) {
    if (isBytes) graph_.add(Kind::copy, Places::bytes(), values_.placeOf(object));
    for (const Place part : narrowPartsOf(seenAs, places_.elements(seenAs)))
      isBlank(*object) ? graph_.add(Kind::shift, values_.placeOf(object), part)
                       : graph_.add(Kind::narrowing, part, values_.placeOf(object));
  }
  if (object && isBytes && !seenAs.isConstQualified() && !actual->isPointerType())
    for (const Place place : placesIn(object))
      graph_.add(Kind::copy, place, isByte(seenAs) ? Places::bytes() : Places::rawCopies());
  if (!isObjectPointer(actual) || seenAs.isConstQualified()) return;
  if (values_.isSeenAsWord(actual, seenAs)) graph_.addFact(Kind::converted, places_.elements(seenAs));
  if (object && isBytes) graph_.addFact(Kind::overlaid, Places::bytes());
  if (object && isByte(seenAs)) graph_.addFact(Kind::punned, places_.elements(seenAs));
  if (object && isByte(seenAs)) graph_.addFact(Kind::overlaid, Places::text()); // As a stream's read takes it.
}

void Reinterpretation::visitPlacement(QualType type, const Expr* address) {
  const Expr* object = ValueFlows::addressed(withoutCasts(address));
  if (object && context_.hasSameUnqualifiedType(type, object->getType())) writtenWhole_.insert(object);
  view(type, address);
  visitWritableView(type, address);
}

void Reinterpretation::visit(const Stmt& statement, bool isInLibrary) {
  if (!isInLibrary) visitSplitting(statement);
  if (const auto* conversion = dyn_cast<CastExpr>(&statement)) return visitCast(*conversion, isInLibrary);
  if (isInLibrary) return;
  if (const auto* member = dyn_cast<MemberExpr>(&statement)) return visitUnionMember(*member);
  if (isa<BinaryOperator, ArraySubscriptExpr>(statement)) return visitSum(cast<Expr>(&statement), false);
  if (const auto* creation = dyn_cast<CXXNewExpr>(&statement); creation && creation->getOperatorNew()) {
    const FunctionDecl& operatorNew = *creation->getOperatorNew();
    if (operatorNew.isReservedGlobalPlacementOperator()) {
      visitPlacement(creation->getAllocatedType(), creation->getPlacementArg(0));
    } else if (!operatorNew.isReplaceableGlobalAllocationFunction() && !isBoehmNew(context_, *creation)) {
      graph_.addFact(Kind::viewed, places_.result(places_.direct(operatorNew), context_.VoidPtrTy),
                     abi::Fate::manyViews);
    }
  }
  const auto* call = dyn_cast<CallExpr>(&statement);
  const FunctionDecl* function = call ? call->getDirectCallee() : nullptr;
  if (!function) return;
  if (copiesBytes(*function) && call->getNumArgs() >= 3) {
    visitCopy(call->getArg(0), call->getArg(1));
    visitSplittingCopy(call->getArg(0), call->getArg(1));
  }
  if (isBitCast(*function) && isObjectPointer(call->getType()))
    view(call->getType()->getPointeeType(), call->getArg(0));
  if (isBitCast(*function) && !call->getArg(0)->getType()->isPointerType() &&
      (!call->getType()->isScalarType() || isObjectPointer(call->getType())))
    read(call->getType(), call->getArg(0)->getType(), placesIn(call->getArg(0)));
}

} // namespace gleaner::analysis
