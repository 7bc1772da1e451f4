// What follows once memory is viewed, read or copied as another type. reinterpretation.cpp finds where that happens.
#include "analysis/reinterpretation.hpp"
#include "analysis/statements.hpp"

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

} // namespace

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
  if (type.isConstQualified() || type->isVoidType() || (!isByte(type) && places_.viewOf(type))) return;
  const QualType actual = pointeeOf(address);
  const auto* sum = dyn_cast<BinaryOperator>(withoutCasts(address));
  const bool isBeside =
      !actual.isNull() && !isUntypedPointer(withoutCasts(address)->getType()) &&
      (sum || (type->isRecordType() && beginsWith(context_, actual, type)) || !places_.mayHoldPointers(actual));
  if (isBeside) return;
  if (isByte(type))
    storePieces(Places::rawCopies(), address);
  else if (type->isArithmeticType() && !isWideNumber(context_, type))
    storePieces(places_.memoryOf(type), address);
  else
    store(places_.wideNumbersIn(type), address);
}

// Such memory is scanned if a pointer may be copied from it piece by piece. No one piece is an address, so nothing
// follows for the arithmetic on them.
void Reinterpretation::storePieces(Place memory, const Expr* address) {
  const Place copied = graph_.newLocal(), origin = graph_.newLocal();
  graph_.add(Kind::address, origin, memory);
  graph_.add(Kind::contents, copied, origin);
  store(copied, address);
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
    if (isWideNumber(context_, actual)) graph_.add(Kind::copy, Places::rawCopies(), placesAt(inner).front());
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
    if (type->isRecordType() || (numbers.empty() && type->isArithmeticType())) load(places_.memoryOf(type), inner);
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

// The narrow numbers that a type consists of. `own` is its place if it is one itself.
SmallVector<Place> Reinterpretation::narrowPartsOf(QualType type, Place own) {
  SmallVector<Place> parts;
  if (const RecordDecl* record = type->getAsRecordDecl(); record && record->isCompleteDefinition())
    for (const FieldDecl* field : record->fields())
      llvm::append_range(parts, narrowPartsOf(field->getType(), places_.of(*field)));
  if (type->isArrayType()) own = places_.elements(context_.getBaseElementType(type));
  if (own.isNarrow) parts.push_back(own);
  return parts;
}

void Reinterpretation::visitCopy(const Expr* destination, const Expr* source) {
  const QualType to = pointeeOf(destination), from = pointeeOf(source);
  if (to.isNull() || from.isNull()) return;
  const bool isToBytes = to->isVoidType() || isByte(to), isFromBytes = from->isVoidType() || isByte(from);
  if (isToBytes && isFromBytes) return visitUntypedCopy(withoutCasts(destination), withoutCasts(source));
  if (context_.hasSameUnqualifiedType(to, from)) return;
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

// Wherever pointers are copied to is scanned.
void Reinterpretation::visitUntypedCopy(const Expr* destination, const Expr* source) {
  if (isByte(pointeeOf(destination)) && isByte(pointeeOf(source))) return;
  if (pointeeOf(source)->isVoidType()) loadRaw(source);
  const Place copied = graph_.newLocal();
  store(copied, source);
  load(copied, destination);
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

} // namespace gleaner::analysis
