#include "analysis/reinterpretation.hpp"

#include "analysis/allocation_sites.hpp"
#include "analysis/library_rules.hpp"
#include "analysis/statements.hpp"
#include "clang/AST/ExprCXX.h"

namespace gleaner::analysis {

using namespace clang;

namespace {

bool beginsWith(const ASTContext& context, QualType whole, QualType part) {
  while (!context.hasSameUnqualifiedType(context.getBaseElementType(whole), context.getBaseElementType(part))) {
    const RecordDecl* record = context.getBaseElementType(whole)->getAsRecordDecl();
    if (!record || !record->isCompleteDefinition() || record->field_empty()) return false;
    if (context.getFieldOffset(*record->field_begin()) != 0) return false;
    whole = record->field_begin()->getType();
  }
  return true;
}

QualType pointeeOf(const Expr* pointer) { return withoutCasts(pointer)->getType()->getPointeeType(); }

} // namespace

bool isOfLocalUnion(const MemberExpr& member) {
  const auto* field = dyn_cast<FieldDecl>(member.getMemberDecl());
  const auto* name = dyn_cast<DeclRefExpr>(member.getBase()->IgnoreParens());
  const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return field && field->getParent()->isUnion() &&
         (variable ? variable->hasLocalStorage() && !variable->getType()->isReferenceType()
                   : isa<MaterializeTemporaryExpr, CompoundLiteralExpr>(member.getBase()->IgnoreParens()));
}

SmallVector<Place> Reinterpretation::placesIn(const Expr* object) {
  if (isWideNumber(context_, object->getType())) return {values_.placeOf(object)};
  SmallVector<Place> places = places_.wideNumbersIn(object->getType());
  places.push_back(places_.memoryOf(object->getType()));
  return places;
}

SmallVector<Place> Reinterpretation::placesAt(const Expr* pointer) {
  const QualType type = pointeeOf(pointer);
  if (isWideNumber(context_, type)) return {values_.pointee(withoutCasts(pointer))};
  SmallVector<Place> places = places_.wideNumbersIn(type);
  places.push_back(places_.memoryOf(type));
  if (const Place record = places_.memoryBehind(ValueFlows::addressed(withoutCasts(pointer)))) places.push_back(record);
  return places;
}

// A pointer of one type becomes one of another with no cast, which may have gone either way.
void Reinterpretation::retarget(QualType first, QualType second) {
  if (!isObjectPointer(first) || !isObjectPointer(second) || context_.hasSimilarType(first, second)) return;
  for (const auto [seenAs, actual] : {std::pair(first, second), std::pair(second, first)}) {
    const abi::Key key = isUntypedPointer(seenAs) ? 0 : places_.viewOf(seenAs->getPointeeType());
    if (key && isUntypedPointer(actual))
      graph_.addFact(Kind::viewed, places_.elements(actual), key);
    else if (key && !places_.viewOf(actual->getPointeeType()))
      graph_.addFact(Kind::overlaid, places_.memoryOf(actual->getPointeeType()));
  }
}

// The bytes of `source` are read as an object of `type`.
void Reinterpretation::read(QualType type, QualType sourceType, ArrayRef<Place> source) {
  if (sourceType->isPointerType()) return retarget(type, sourceType);
  if (beginsWith(context_, sourceType, type)) return;
  for (const Place place : source)
    if (isObjectPointer(type))
      graph_.addFact(Kind::converted, place, places_.viewOf(type->getPointeeType()));
    else if (places_.viewOf(type))
      graph_.addFact(Kind::overlaid, place);
    else
      for (const Place number : places_.wideNumbersIn(type)) graph_.add(Kind::copy, number, place);
}

// If that is where a pointer is, the numbers become one.
void Reinterpretation::store(ArrayRef<Place> numbers, const Expr* address) {
  const auto* call = dyn_cast<CallExpr>(withoutCasts(address));
  if (numbers.empty() || (call && call->getBuiltinCallee() != 0)) return;
  const Place target = places_.targetOf(*address);
  address->getType()->isPointerType() ? values_.flowOfAddress(target, address) : values_.flow(target, address);
  for (const Place number : numbers) graph_.add(Kind::store, target, number);
}

// A type with no pointers of its own may be laid over some, and written.
void Reinterpretation::visitWritableView(QualType type, const Expr* address) {
  if (type.isConstQualified() || type->isVoidType() || isByte(type) || places_.viewOf(type)) return;
  const QualType actual = pointeeOf(address);
  const auto* sum = dyn_cast<BinaryOperator>(withoutCasts(address));
  const bool isBeside =
      !actual.isNull() && !isUntypedPointer(withoutCasts(address)->getType()) &&
      (sum || (type->isRecordType() && beginsWith(context_, actual, type)) || !places_.mayHoldPointers(actual));
  if (!isBeside) store(places_.wideNumbersIn(type), address);
}

// The memory at an untyped pointer or a number is read as these.
void Reinterpretation::load(ArrayRef<Place> numbers, const Expr* address) {
  const Place source = numbers.empty() ? Place() : values_.valueOf(address);
  for (const Place number : numbers) graph_.add(Kind::contents, number, source);
}

void Reinterpretation::loadRaw(const Expr* address) {
  load(Places::rawCopies(), address);
  graph_.add(Kind::copy, Places::bytes(), Places::rawCopies());
}

// What `pointer` points to is used as an object of `type`.
void Reinterpretation::view(QualType type, const Expr* pointer) {
  const Expr* inner = withoutCasts(pointer);
  if (!isObjectPointer(inner->getType()) || type->isVoidType()) return;
  const QualType actual = pointeeOf(inner);
  if (isByte(type)) {
    if (actual->isVoidType()) loadRaw(inner);
    if (actual->isRecordType())
      for (const Place number : places_.wideNumbersIn(actual)) graph_.add(Kind::copy, Places::bytes(), number);
  } else if (!isUntypedPointer(inner->getType())) {
    // An address that is read through at once stands for its own variable.
    if (!values_.isSpent(inner) || !isWideNumber(context_, type) ||
        !(actual->isPointerType() || isWideNumber(context_, actual)))
      overlay(type, actual, placesAt(inner));
  } else if (const abi::Key key = places_.viewOf(type)) {
    graph_.addFact(Kind::viewed, values_.valueOf(inner), key);
  } else {
    const SmallVector<Place> numbers = places_.wideNumbersIn(type);
    load(numbers, inner);
    if (type->isRecordType()) load(places_.memoryOf(type), inner);
    if (isByte(actual))
      for (const Place number : numbers) values_.join(number, Places::bytes());
  }
}

// The same where the memory has a type, `actual`, whose places are `source`.
void Reinterpretation::overlay(QualType type, QualType actual, ArrayRef<Place> source) {
  read(type, actual, source);
  if (actual->isPointerType() || places_.viewOf(type) || (type->isRecordType() && beginsWith(context_, actual, type)))
    return;
  if (!type->isFunctionType()) graph_.add(Kind::copy, places_.memoryOf(type), source.back());
  for (const Place number : places_.wideNumbersIn(type))
    for (const Place place : source)
      type.isConstQualified() ? graph_.add(Kind::copy, number, place) : values_.join(number, place);
}

// A word shares its bytes with narrow numbers, which take it apart or put it together.
void Reinterpretation::overlayParts(Place word, QualType type, Place parts) {
  if (const RecordDecl* record = type->getAsRecordDecl(); record && record->isCompleteDefinition())
    for (const FieldDecl* field : record->fields()) overlayParts(word, field->getType(), places_.of(*field));
  if (type->isArrayType()) parts = places_.elements(context_.getBaseElementType(type));
  if (!parts.isNarrow) return;
  graph_.add(Kind::narrowing, parts, word);
  if (!type.isConstQualified()) graph_.add(Kind::shift, word, parts);
}

void Reinterpretation::visitCopy(const Expr* destination, const Expr* source) {
  const QualType to = pointeeOf(destination), from = pointeeOf(source);
  if (to.isNull() || from.isNull()) return;
  const bool isToBytes = to->isVoidType() || isByte(to), isFromBytes = from->isVoidType() || isByte(from);
  if (isToBytes && from->isVoidType()) loadRaw(withoutCasts(source));
  // Wherever pointers are copied to is scanned.
  if (isToBytes && isFromBytes && (to->isVoidType() || from->isVoidType())) {
    const Place copied = graph_.newLocal();
    store(copied, source);
    load(copied, withoutCasts(destination));
  }
  if ((isToBytes && isFromBytes) || context_.hasSameUnqualifiedType(to, from)) return;
  if (isToBytes || isFromBytes) {
    visitCopyOfBytes(isToBytes ? source : destination, withoutCasts(isToBytes ? destination : source), isToBytes);
  } else if (places_.viewOf(to)) {
    read(to, from, placesAt(source));
  } else {
    if (places_.mayHoldPointers(from) && !ValueFlows::addressed(withoutCasts(destination)))
      for (const Place place : placesAt(destination)) graph_.addFact(Kind::overlaid, place);
    const SmallVector<Place> origins = from->isPointerType() ? SmallVector<Place>() : placesAt(source);
    for (const Place place : placesAt(destination)) {
      values_.flowOfExposure(Kind::copy, place, source);
      for (const Place origin : origins) graph_.add(Kind::copy, place, origin);
    }
  }
}

void Reinterpretation::visitCopyOfBytes(const Expr* typed, const Expr* untyped, bool isToBytes) {
  const QualType type = pointeeOf(typed);
  if (places_.viewOf(type)) {
    view(type, untyped);
    if (!isToBytes && isObjectPointer(type)) read(type, context_.CharTy, Places::bytes());
    return;
  }
  if (isToBytes) store(placesAt(typed), untyped);
  const Place address = values_.valueOf(untyped);
  for (const Place place : placesAt(typed)) {
    graph_.add(Kind::contents, place, address);
    isToBytes ? graph_.add(Kind::copy, Places::bytes(), place) : graph_.add(Kind::copy, place, Places::bytes());
  }
}

// A local union is there to convert. Any other is most likely a variant, whose numbers are only copied in and out.
void Reinterpretation::visitUnionMember(const MemberExpr& member) {
  const auto* field = dyn_cast<FieldDecl>(member.getMemberDecl());
  if (!field || !field->getParent()->isUnion() || isInLibrary(*field)) return;
  const bool converts = isOfLocalUnion(member);
  if (!unions_.insert({field, converts}).second) return;
  const auto numbersIn = [&](const FieldDecl& part) {
    return isWideNumber(context_, part.getType()) ? SmallVector<Place>{places_.of(part)}
                                                  : places_.wideNumbersIn(part.getType());
  };
  const Place shared = graph_.newLocal();
  for (const FieldDecl* other : field->getParent()->fields())
    if (converts) retarget(field->getType(), other->getType());
  for (const FieldDecl* other : field->getParent()->fields())
    for (const Place number : other == field ? SmallVector<Place>() : numbersIn(*other)) {
      values_.join(shared, number);
      overlayParts(number, field->getType(), {});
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
  const bool isFromField = isUntypedPointer(base->getType()) && isa<MemberExpr>(withoutConversions(offset));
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
    if (conversion.isGLValue() && !operand->getType()->isScalarType())
      overlay(type, operand->getType(), placesIn(operand));
    if (conversion.isGLValue() && isByte(operand->getType())) {
      const Place address = graph_.newLocal();
      values_.flowOfReference(address, operand);
      graph_.addFact(Kind::viewed, address, places_.viewOf(type));
    }
    if (conversion.isGLValue()) visitRetypedObject(operand->getType(), type, operand);
  } else if (isa<CXXConstCastExpr>(conversion) && conversion.isGLValue() && !type.isConstQualified()) {
    // What is written to it is not followed back through a reference to const.
    graph_.addFact(Kind::overlaid, isWideNumber(context_, type) ? values_.placeOf(operand) : Place());
  } else if (conversion.getCastKind() == CK_BitCast && type->isPointerType()) {
    if (isObjectPointer(type) && ValueFlows::isStoredFunction(operand))
      graph_.addFact(Kind::overlaid, Places::functionPointers());
    view(type->getPointeeType(), operand);
    visitWritableView(type->getPointeeType(), operand);
    visitSum(operand, !isByte(type->getPointeeType()));
    if (const QualType source = pointeeOf(operand); !source.isNull())
      visitRetypedObject(source, type->getPointeeType(), ValueFlows::addressed(withoutCasts(operand)));
  }
}

// Code that cannot be followed may now copy bytes or numbers into a pointer, or out of a number.
void Reinterpretation::visitRetypedObject(QualType actual, QualType seenAs, const Expr* object) {
  const bool isBytes = seenAs->isVoidType() || isByte(seenAs);
  if (object && isWideNumber(context_, actual)) {
    if (isBytes) graph_.add(Kind::copy, Places::bytes(), values_.placeOf(object));
    overlayParts(values_.placeOf(object), seenAs, places_.elements(seenAs));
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

void Reinterpretation::visit(const Stmt& statement, bool isInLibrary) {
  if (const auto* conversion = dyn_cast<CastExpr>(&statement)) return visitCast(*conversion, isInLibrary);
  if (isInLibrary) return;
  if (const auto* member = dyn_cast<MemberExpr>(&statement)) return visitUnionMember(*member);
  if (isa<BinaryOperator, ArraySubscriptExpr>(statement)) return visitSum(cast<Expr>(&statement), false);
  if (const auto* creation = dyn_cast<CXXNewExpr>(&statement); creation && creation->getOperatorNew()) {
    const FunctionDecl& operatorNew = *creation->getOperatorNew();
    if (operatorNew.isReservedGlobalPlacementOperator()) {
      view(creation->getAllocatedType(), creation->getPlacementArg(0));
      visitWritableView(creation->getAllocatedType(), creation->getPlacementArg(0));
    } else if (!operatorNew.isReplaceableGlobalAllocationFunction() && !isBoehmNew(context_, *creation)) {
      graph_.addFact(Kind::viewed, places_.result(places_.direct(operatorNew), context_.VoidPtrTy),
                     abi::Fate::manyViews);
    }
  }
  const auto* call = dyn_cast<CallExpr>(&statement);
  const FunctionDecl* function = call ? call->getDirectCallee() : nullptr;
  if (!function) return;
  if (copiesBytes(*function) && call->getNumArgs() >= 3) visitCopy(call->getArg(0), call->getArg(1));
  if (isBitCast(*function) && isObjectPointer(call->getType()))
    view(call->getType()->getPointeeType(), call->getArg(0));
  if (isBitCast(*function) && !call->getArg(0)->getType()->isPointerType() &&
      (!call->getType()->isScalarType() || isObjectPointer(call->getType())))
    read(call->getType(), call->getArg(0)->getType(), placesIn(call->getArg(0)));
}

} // namespace gleaner::analysis
