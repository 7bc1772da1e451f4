#include "analysis/unit_flows.hpp"

#include "analysis/library_rules.hpp"
#include "analysis/notes.hpp"
#include "analysis/statements.hpp"
#include "clang/AST/ExprCXX.h"

namespace gleaner::analysis {

using namespace clang;

std::vector<abi::Flow> UnitFlows::find(ArrayRef<ValueDecl*> emitted) {
  for (const ValueDecl* decl : emitted) use(decl);
  while (!pending_.empty()) {
    ValueDecl* next = pending_.back();
    pending_.pop_back();
    analyse(*next);
  }
  moves_.finish(graph_);
  return graph_.summarise(origins_);
}

void UnitFlows::use(const ValueDecl* decl) {
  if (!isa_and_nonnull<FunctionDecl, VarDecl>(decl) || !used_.insert(decl->getCanonicalDecl()).second) return;
  const FunctionDecl* function = nullptr;
  const VarDecl* variable = nullptr;
  if (isa<FunctionDecl>(decl) && cast<FunctionDecl>(decl)->hasBody(function) && !function->isTemplated())
    pending_.push_back(const_cast<FunctionDecl*>(function));
  if (const auto* global = dyn_cast<VarDecl>(decl);
      global && global->isFileVarDecl() && global->getAnyInitializer(variable) && !variable->isTemplated())
    pending_.push_back(const_cast<VarDecl*>(variable));
}

// Calls to these are implicit.
void UnitFlows::useRecord(QualType type) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || (record->hasTrivialDestructor() && !record->isPolymorphic()) ||
      !used_.insert(record).second)
    return;
  for (const CXXMethodDecl* method : record->methods())
    if (method->isVirtual() || isa<CXXDestructorDecl>(method)) use(method);
  for (const CXXBaseSpecifier& base : record->bases()) useRecord(base.getType());
  for (const FieldDecl* field : record->fields()) useRecord(field->getType());
}

void UnitFlows::initialise(const ValueDecl& decl, const Expr* value) {
  const Place place = places_.of(decl);
  values_.bind(place, decl.getType(), value);
  if (isStackArgument(decl)) graph_.addFact(Kind::viewed, place, abi::Fate::manyViews);
}

void UnitFlows::analyseFunction(const FunctionDecl& function) {
  calls_.define(function);
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function))
    for (const CXXCtorInitializer* initializer : constructor->inits())
      if (const FieldDecl* field = initializer->getAnyMember()) initialise(*field, initializer->getInit());
  if (method && method->isLambdaStaticInvoker()) {
    const CXXRecordDecl* closure = method->getParent();
    const FunctionDecl* body = closure->getLambdaCallOperator();
    if (void* position = nullptr; closure->isGenericLambda())
      body = body->getDescribedFunctionTemplate()->findSpecialization(
          method->getTemplateSpecializationArgs()->asArray(), position);
    if (body) calls_.link(places_.direct(function), *body);
    use(body);
  }
}

void UnitFlows::analyse(ValueDecl& definition) {
  graph_.origin = nullptr;
  if (const auto* variable = dyn_cast<VarDecl>(&definition))
    initialise(*variable, variable->getInit());
  else
    analyseFunction(cast<FunctionDecl>(definition));
  const bool isLibrary = isInLibrary(definition), isCovered = keepsTaggedPointer(*definition.getDeclContext());
  if (!isLibrary) moves_.visit(definition);
  forEachStatement(definition, [&](Stmt*& slot) {
    visitNotes(slot);
    const Stmt& statement = *unwrapped(slot);
    graph_.origin = &statement;
    if (!isCovered) reinterpretation_.visit(statement, isLibrary && !castsForCaller(definition));
    if (!isLibrary) moves_.visit(slot, definition);
    calls_.visit(statement, definition);
    visit(statement, definition);
  });
}

void UnitFlows::visitNotes(const Stmt* statement) {
  for (const CallExpr* note = asNote(statement); note; note = asNote(note->getArg(0))) {
    if (!llvm::is_contained({Note::exposed, Note::exposedAt, Note::offset}, kindOf(*note))) continue;
    const auto key = static_cast<abi::Key>(numberOf(*note));
    const StringRef text = cast<StringLiteral>(note->getArg(3)->IgnoreImpCasts())->getString();
    if (!text.contains(quietExposure)) exposures.push_back({key, note->getRParenLoc()});
    if (text.contains(biasedExposure)) graph_.addFact(Kind::mangled, {key, Place::Kind::exposure});
  }
}

void UnitFlows::visitAggregate(QualType type, const FieldDecl* unionField, ArrayRef<Expr*> values) {
  useRecord(type);
  const Place elements =
      type->isArrayType() ? places_.elements(QualType(type->getBaseElementTypeUnsafe(), 0)) : Place();
  for (const Expr* value : elements ? values : ArrayRef<Expr*>()) values_.flow(elements, value);
  forEachField(type, unionField, values, [&](const FieldDecl& field, const Expr* value) { initialise(field, value); });
}

// In the body, a captured variable keeps its own name.
void UnitFlows::visitLambda(const LambdaExpr& lambda) {
  useRecord(lambda.getType());
  for (const auto [capture, field, value] :
       llvm::zip(lambda.captures(), lambda.getLambdaClass()->fields(), lambda.capture_inits())) {
    if (!capture.capturesVariable()) continue;
    const ValueDecl& variable = *capture.getCapturedVar();
    if (variable.isInitCapture()) initialise(variable, value);
    const auto* binding = dyn_cast<BindingDecl>(&variable);
    if (capture.getCaptureKind() == LCK_ByCopy)
      graph_.add(Kind::copy, binding ? values_.placeOf(binding->getBinding()) : places_.of(variable),
                 places_.of(*field));
  }
}

void UnitFlows::visitConstruction(const Stmt& statement, const ValueDecl& definition) {
  if (const auto* construction = dyn_cast<CXXConstructExpr>(&statement)) {
    const CXXConstructorDecl* constructor = construction->getConstructor();
    use(constructor);
    useRecord(construction->getType());
    calls_.visitArguments(places_.direct(*constructor), constructor->getType()->getAs<FunctionProtoType>(),
                          {construction->getArgs(), construction->getNumArgs()});
  } else if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(&statement)) {
    use(inherited->getConstructor());
    calls_.link(places_.direct(cast<FunctionDecl>(definition)), *inherited->getConstructor());
  } else if (const auto* list = dyn_cast<InitListExpr>(&statement); list && !list->isTransparent()) {
    visitAggregate(list->getType(), list->getInitializedFieldInUnion(), list->inits());
  } else if (const auto* parentheses = dyn_cast<CXXParenListInitExpr>(&statement)) {
    visitAggregate(parentheses->getType(), parentheses->getInitializedFieldInUnion(), parentheses->getInitExprs());
  } else if (const auto* toUnion = dyn_cast<CastExpr>(&statement); toUnion && toUnion->getCastKind() == CK_ToUnion) {
    initialise(*toUnion->getTargetUnionField(), toUnion->getSubExpr());
  } else if (const auto* lambda = dyn_cast<LambdaExpr>(&statement)) {
    visitLambda(*lambda);
  } else if (const auto* creation = dyn_cast<CXXNewExpr>(&statement)) {
    use(creation->getOperatorNew());
    values_.flow(creation->isArray() ? Place() : places_.elements(creation->getAllocatedType()),
                 creation->getInitializer());
  } else if (const auto* deletion = dyn_cast<CXXDeleteExpr>(&statement)) {
    const FunctionDecl* operatorDelete = deletion->getOperatorDelete();
    use(operatorDelete);
    if (!deletion->getDestroyedType().isNull()) useRecord(deletion->getDestroyedType());
  }
}

void UnitFlows::visit(const Stmt& statement, const ValueDecl& definition) {
  const auto* expression = dyn_cast<Expr>(&statement);
  if (const Expr* lvalue = expression ? ValueFlows::addressed(expression) : nullptr) {
    // From here on, it is one of the elements that any such pointer may point to.
    if (const Place elements = places_.elements(lvalue->getType()); elements && !values_.isSpent(expression))
      values_.join(elements, values_.placeOf(lvalue));
  } else if (const auto* name = dyn_cast<DeclRefExpr>(&statement)) {
    use(name->getDecl());
  } else if (const auto* member = dyn_cast<MemberExpr>(&statement)) {
    use(member->getMemberDecl());
  } else if (const auto* assignment = dyn_cast<BinaryOperator>(&statement);
             assignment && assignment->isAssignmentOp()) {
    if (!places_.temporary(assignment->getType())) return;
    const Place place = values_.placeOf(assignment->getLHS());
    assignment->isCompoundAssignmentOp() ? values_.flowOfOperator(place, *assignment)
                                         : values_.flow(place, assignment->getRHS());
    if (const auto* field = dyn_cast<MemberExpr>(assignment->getLHS())) initialise(*field->getMemberDecl(), nullptr);
  } else if (const auto* comparison = dyn_cast<BinaryOperator>(&statement);
             comparison && comparison->isRelationalOp()) {
    if (comparison->getLHS()->getType()->isIntegerType() && !isInLibrary(definition))
      for (const Expr* operand : {comparison->getLHS(), comparison->getRHS()})
        graph_.addComparison(values_.valueOf(operand));
  } else if (const auto* declaration = dyn_cast<DeclStmt>(&statement)) {
    for (const VarDecl* variable : variablesOf(*declaration)) initialise(*variable, variable->getInit());
  } else if (const auto* exit = dyn_cast<ReturnStmt>(&statement); exit && isa<FunctionDecl>(definition)) {
    const auto& function = cast<FunctionDecl>(definition);
    values_.bind(places_.result(places_.direct(function), function.getReturnType()), function.getReturnType(),
                 exit->getRetValue());
  } else {
    visitConstruction(statement, definition);
  }
}

} // namespace gleaner::analysis
