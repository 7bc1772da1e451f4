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

} // namespace gleaner::analysis
