#include "analysis/split_pointers.hpp"

#include "analysis/library_rules.hpp"
#include "analysis/places.hpp"
#include "analysis/statements.hpp"
#include "analysis/value_flows.hpp"

namespace gleaner::analysis {

using namespace clang;

namespace {

bool hasPart(QualType type, llvm::function_ref<bool(QualType)> isWanted) {
  const Type* element = type->getBaseElementTypeUnsafe();
  const RecordDecl* record = element->getAsRecordDecl();
  if (!record) return isWanted({element, 0});
  return llvm::any_of(record->fields(), [&](const FieldDecl* field) { return hasPart(field->getType(), isWanted); });
}

} // namespace

bool isHalf(const ASTContext& context, QualType type) {
  return type->isIntegralOrEnumerationType() && !type->isIncompleteType() && context.getTypeSize(type) > 8 &&
         context.getTypeSize(type) < 64;
}

bool splitsPointer(const VarDecl& variable) {
  const QualType type = variable.getType();
  return variable.hasLocalStorage() && type->isUnionType() && hasPart(type, isObjectPointer) &&
         hasPart(type, [&](QualType part) { return isHalf(variable.getASTContext(), part); });
}

const VarDecl* splittingUnionOf(const Expr* lvalue) {
  lvalue = lvalue->IgnoreParens();
  if (const auto* member = dyn_cast<MemberExpr>(lvalue))
    return member->isArrow() ? nullptr : splittingUnionOf(member->getBase());
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(lvalue)) {
    const Expr* array = element->getBase()->IgnoreParenImpCasts();
    return array->getType()->isArrayType() ? splittingUnionOf(array) : nullptr;
  }
  const auto* name = dyn_cast<DeclRefExpr>(lvalue);
  const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return variable && splitsPointer(*variable) ? variable : nullptr;
}

InitListExpr* splittingListOf(VarDecl& variable) {
  if (!variable.hasInit() || !splitsPointer(variable)) return nullptr;
  auto* list = dyn_cast<InitListExpr>(variable.getInit()->IgnoreParenCasts());
  return list && list->getNumInits() == 1 && list->getInitializedFieldInUnion() ? list : nullptr;
}

const Expr* pointerSplitBy(const ASTContext& context, const CastExpr& conversion) {
  if (conversion.getCastKind() != CK_BitCast || !conversion.getType()->isPointerType() ||
      !isHalf(context, conversion.getType()->getPointeeType()))
    return nullptr;
  const Expr* object = ValueFlows::addressed(withoutCasts(conversion.getSubExpr()));
  return object && isObjectPointer(object->getType()) ? object : nullptr;
}

bool isLocalHalves(const ASTContext& context, const Expr* argument) {
  const auto* name = dyn_cast<DeclRefExpr>(withoutConversions(argument));
  const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return variable && variable->hasLocalStorage() && variable->getType()->isArrayType() &&
         isHalf(context, context.getBaseElementType(variable->getType()));
}

PiecewiseCopies::PiecewiseCopies(FunctionDecl& function) {
  SmallVector<const CompoundAssignOperator*> steps;
  forEachStatement(function, [&](Stmt*& slot) {
    const auto* call = dyn_cast<CallExpr>(unwrapped(slot));
    if (call && call->getDirectCallee() && copiesBytes(*call->getDirectCallee()) && call->getNumArgs() >= 3)
      for (const ValueDecl* variable : variablesIn(*call->getArg(2)))
        if (variable->getType().getNonReferenceType()->isIntegerType()) sizes_.insert(variable);
    if (const auto* step = dyn_cast<CompoundAssignOperator>(unwrapped(slot)); step && step->getOpcode() == BO_AddAssign)
      steps.push_back(step);
  });
  llvm::erase_if(steps, [&](const CompoundAssignOperator* step) { return !resumes(*step->getRHS()); });
  for (const CompoundAssignOperator* step : steps) sizes_.insert(variableOf(step));
}

bool PiecewiseCopies::resumes(const Expr& source) const {
  return llvm::any_of(variablesIn(source), [&](const ValueDecl* variable) { return sizes_.contains(variable); });
}

} // namespace gleaner::analysis
