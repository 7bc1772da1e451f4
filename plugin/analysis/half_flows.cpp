// The flows of pointers that are taken apart and put together again. split_pointers.hpp has the ways.
#include "analysis/reinterpretation.hpp"
#include "analysis/split_pointers.hpp"
#include "analysis/statements.hpp"

namespace gleaner::analysis {

using namespace clang;

void Reinterpretation::joinHalves(Place halves) {
  const Place word = graph_.newLocal();
  graph_.add(Kind::shift, word, halves);
  graph_.addFact(Kind::converted, word);
}

void Reinterpretation::visitSplittingCast(const CastExpr& conversion) {
  const Expr* operand = conversion.getSubExpr();
  if (const VarDecl* variable = conversion.getCastKind() == CK_LValueToRValue ? splittingUnionOf(operand) : nullptr) {
    if (isObjectPointer(conversion.getType())) graph_.addFact(Kind::converted, places_.wordIn(*variable));
    if (isHalf(context_, conversion.getType()))
      graph_.add(Kind::narrowing, values_.placeOf(operand), places_.wordIn(*variable));
  } else if (const Expr* pointer = pointerSplitBy(context_, conversion)) {
    const Place halves = places_.elements(conversion.getType()->getPointeeType());
    isBlank(*pointer) ? joinHalves(halves) : values_.flowOfExposure(Kind::narrowing, halves, operand);
  }
}

void Reinterpretation::visitSplittingCopy(const Expr* destination, const Expr* source) {
  if (isLocalHalves(context_, destination))
    values_.flowOfExposure(Kind::narrowing, places_.elements(pointeeOf(destination)), source);
  if (isLocalHalves(context_, source) && !pointeeOf(destination).isNull() &&
      places_.mayHoldPointers(pointeeOf(destination)))
    joinHalves(places_.elements(pointeeOf(source)));
}

// Reads and writes are told apart, as a union for values has its tag read and written beside a whole pointer.
void Reinterpretation::visitSplitting(const Stmt& statement) {
  const auto write = [&](const VarDecl& variable, const Expr* value, Place own) {
    values_.flowOfExposure(Kind::copy, places_.wordIn(variable), value);
    if (value->isEvaluatable(context_)) return;
    for (const Place part : narrowPartsOf(value->getType(), own))
      graph_.add(Kind::shift, places_.wordIn(variable), part);
  };
  if (const auto* conversion = dyn_cast<CastExpr>(&statement)) {
    visitSplittingCast(*conversion);
  } else if (const auto* store = dyn_cast<BinaryOperator>(&statement); store && store->getOpcode() == BO_Assign) {
    if (const VarDecl* variable = splittingUnionOf(store->getLHS()); variable && !store->getType()->isUnionType())
      write(*variable, store->getRHS(), values_.placeOf(store->getLHS()));
  } else if (const auto* declaration = dyn_cast<DeclStmt>(&statement)) {
    for (VarDecl* variable : variablesOf(*declaration))
      if (const InitListExpr* list = splittingListOf(*variable)) write(*variable, list->getInit(0), {});
  }
}

// What can be written in parts may have its tag cleared that way. A pointer has no place, so one stands for them all.
void Reinterpretation::patchPointer() {
  graph_.addUntagging(Places::patchedPointers());
  graph_.addFact(Kind::overlaid, Places::patchedPointers());
}

void Reinterpretation::visitPatchingMember(const FieldDecl& member) {
  const QualType type = member.getType();
  if (type->isIncompleteType() || context_.getTypeSize(type) < 64 || narrowPartsOf(type, {}).empty()) return;
  for (const FieldDecl* other : member.getParent()->fields()) {
    if (other == &member) continue;
    for (const Place number : numbersIn(*other)) graph_.addUntagging(number);
    if (places_.holdsPointers(other->getType()) && !places_.holdsPointers(type)) patchPointer();
  }
}

// Whole arrays go through void* all the time, to be copied or freed.
void Reinterpretation::visitPatchingCast(QualType actual, QualType seenAs, const Expr* object) {
  const bool isInParts =
      seenAs->isVoidType() ? object != nullptr : !narrowPartsOf(seenAs, places_.elements(seenAs)).empty();
  if (!isInParts || seenAs.isConstQualified()) return;
  if (isObjectPointer(actual)) patchPointer();
  if (isWideNumber(context_, actual)) graph_.addUntagging(object ? values_.placeOf(object) : places_.elements(actual));
}

} // namespace gleaner::analysis
