#include "analysis/unit_flows.hpp"

#include "analysis/library_rules.hpp"
#include "analysis/notes.hpp"
#include "analysis/statements.hpp"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

namespace gleaner::analysis {

using namespace clang;

namespace {

const FunctionProtoType* prototypeOf(const CallExpr& call) {
  if (const FunctionDecl* function = call.getDirectCallee()) return function->getType()->getAs<FunctionProtoType>();
  QualType type = call.getCallee()->getType();
  if (type->isSpecificPlaceholderType(BuiltinType::BoundMember)) type = Expr::findBoundMemberType(call.getCallee());
  if (!type.isNull() && !type->getPointeeType().isNull()) type = type->getPointeeType();
  return type.isNull() ? nullptr : type->getAs<FunctionProtoType>();
}

// Such a function returns no number that it read from one of the program's objects.
bool isOfTheSystem(const FunctionDecl& function) {
  return isInLibrary(function) || (function.isExternC() && function.getASTContext().getSourceManager().isInSystemHeader(
                                                               function.getCanonicalDecl()->getLocation()));
}

} // namespace

std::vector<abi::Flow> UnitFlows::find(ArrayRef<ValueDecl*> emitted) {
  for (const ValueDecl* decl : emitted) use(decl);
  while (!pending_.empty()) {
    ValueDecl* next = pending_.back();
    pending_.pop_back();
    analyse(*next);
  }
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

// Calls through `caller` may reach the function.
void UnitFlows::link(Callee caller, const FunctionDecl& function) {
  const Callee own = places_.direct(function);
  const auto pass = [&](QualType type, Place to, Place from) {
    type->isReferenceType() ? values_.join(to, from) : graph_.add(Kind::copy, to, from);
  };
  for (const auto [index, parameter] : llvm::enumerate(function.parameters()))
    pass(parameter->getType(), places_.parameter(own, index, parameter->getType()),
         places_.parameter(caller, index, parameter->getType()));
  const QualType result = function.getReturnType();
  pass(result, places_.result(caller, result), places_.result(own, result));
}

void UnitFlows::initialise(const ValueDecl& decl, const Expr* value) {
  const Place place = places_.of(decl);
  values_.bind(place, decl.getType(), value);
  if (isStackArgument(decl)) graph_.addFact(Kind::viewed, place, abi::Fate::manyViews);
}

void UnitFlows::analyseFunction(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  const Callee callee = method && method->isVirtual() ? Places::anyOverrider(function) : places_.direct(function);
  if (method && method->isVirtual()) link(callee, function);
  if (!callee.function && isWideNumber(function.getASTContext(), function.getReturnType().getNonReferenceType()))
    graph_.addFact(Kind::defined, places_.result(callee, function.getReturnType()));
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function))
    for (const CXXCtorInitializer* initializer : constructor->inits())
      if (const FieldDecl* field = initializer->getAnyMember()) initialise(*field, initializer->getInit());
  if (method && method->isLambdaStaticInvoker()) {
    const CXXRecordDecl* closure = method->getParent();
    const FunctionDecl* body = closure->getLambdaCallOperator();
    if (void* position = nullptr; closure->isGenericLambda())
      body = body->getDescribedFunctionTemplate()->findSpecialization(
          method->getTemplateSpecializationArgs()->asArray(), position);
    if (body) link(places_.direct(function), *body);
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
  forEachStatement(definition, [&](Stmt*& slot) {
    visitNotes(slot);
    const Stmt& statement = *unwrapped(slot);
    graph_.origin = &statement;
    if (!isCovered) reinterpretation_.visit(statement, isLibrary);
    visit(statement, definition);
  });
}

void UnitFlows::visitNotes(const Stmt* statement) {
  for (const CallExpr* note = asNote(statement); note; note = asNote(note->getArg(0))) {
    for (const Expr* extra : llvm::drop_begin(note->arguments(), 4)) visitNotes(extra);
    if (kindOf(*note) != Note::exposed && kindOf(*note) != Note::exposedAt) continue;
    const auto key = static_cast<abi::Key>(numberOf(*note));
    const StringRef text = cast<StringLiteral>(note->getArg(3)->IgnoreImpCasts())->getString();
    if (!text.contains(quietExposure)) exposures.push_back({key, note->getRParenLoc()});
    if (text.contains(biasedExposure)) graph_.addFact(Kind::mangled, {key, Place::Kind::exposure});
  }
}

void UnitFlows::visitArguments(Callee callee, const FunctionProtoType* type, ArrayRef<const Expr*> arguments) {
  for (const auto [index, argument] : llvm::enumerate(arguments)) {
    const bool isDeclared = type && index < type->getNumParams();
    const QualType parameter = isDeclared ? type->getParamType(index) : argument->getType();
    const Place place = places_.parameter(callee, index, parameter);
    if (isDeclared || !type)
      values_.bind(place, parameter, argument);
    else if (place && !place.isNarrow)
      values_.flow(Places::variadicArguments(), argument);
  }
}

// Every operand may end up in the object, and those that are pointers may receive its value.
void UnitFlows::visitAtomic(const Expr* object, ArrayRef<const Expr*> operands) {
  const Place place = values_.pointee(object);
  for (const Expr* operand : operands)
    if (operand != object && operand->getType()->isPointerType() && !isUntypedPointer(operand->getType()))
      values_.join(place, values_.pointee(operand));
    else if (operand != object && !place.isNarrow && !places_.temporary(operand->getType()).isNarrow)
      values_.flow(place, operand);
}

void UnitFlows::visitCall(const CallExpr& call) {
  directCallees_.insert(call.getCallee()->IgnoreParenImpCasts());
  const FunctionDecl* function = call.getDirectCallee();
  ArrayRef<const Expr*> arguments(call.getArgs(), call.getNumArgs());
  if (function && function->getIdentifier() && function->getName().starts_with("__sync_") && !arguments.empty())
    return visitAtomic(arguments.front(), arguments);
  if (function && (function->getBuiltinID() != 0 || passesArgumentOn(*function) || isBitCast(*function))) return;

  const auto* method = dyn_cast_or_null<CXXMethodDecl>(function);
  if (method && isa<CXXOperatorCallExpr>(call) && !method->isExplicitObjectMemberFunction())
    arguments = arguments.drop_front();
  const Callee callee = values_.calleeOf(call);
  visitArguments(callee, prototypeOf(call), arguments);
  if (!function || callee.function) return;
  if (isStackArgument(*function))
    for (const Expr* argument : arguments.take_front(2))
      graph_.addFact(Kind::viewed, values_.valueOf(argument), abi::Fate::manyViews);
  if (isWideNumber(function->getASTContext(), call.getType()) && !function->hasBody() && !isOfTheSystem(*function)) {
    const Place result = places_.result(callee, call.getType());
    graph_.addFact(Kind::imported, result);
    importedResults.insert({result.key, &call});
  }
}

void UnitFlows::visitAggregate(QualType type, const FieldDecl* unionField, ArrayRef<Expr*> values) {
  useRecord(type);
  const RecordDecl* record = type->getAsRecordDecl();
  if (type->isArrayType()) {
    const Place elements = places_.elements(QualType(type->getBaseElementTypeUnsafe(), 0));
    for (const Expr* value : values) values_.flow(elements, value);
  } else if (record && record->isUnion()) {
    if (unionField && !values.empty()) initialise(*unionField, values.front());
  } else if (record) {
    const auto* derived = dyn_cast<CXXRecordDecl>(record);
    std::size_t next = derived ? derived->getNumBases() : 0;
    for (const FieldDecl* field : record->fields())
      if (!field->isUnnamedBitField() && next < values.size()) initialise(*field, values[next++]);
  }
}

// In the body, a captured variable keeps its own name.
void UnitFlows::visitLambda(const LambdaExpr& lambda) {
  useRecord(lambda.getType());
  for (const auto [capture, field, value] :
       llvm::zip(lambda.captures(), lambda.getLambdaClass()->fields(), lambda.capture_inits())) {
    if (!capture.capturesVariable()) continue;
    const ValueDecl& variable = *capture.getCapturedVar();
    if (variable.isInitCapture()) initialise(variable, value);
    if (capture.getCaptureKind() == LCK_ByCopy) graph_.add(Kind::copy, places_.of(variable), places_.of(*field));
  }
}

void UnitFlows::visitConstruction(const Stmt& statement, const ValueDecl& definition) {
  if (const auto* construction = dyn_cast<CXXConstructExpr>(&statement)) {
    const CXXConstructorDecl* constructor = construction->getConstructor();
    use(constructor);
    useRecord(construction->getType());
    visitArguments(places_.direct(*constructor), constructor->getType()->getAs<FunctionProtoType>(),
                   {construction->getArgs(), construction->getNumArgs()});
  } else if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(&statement)) {
    use(inherited->getConstructor());
    link(places_.direct(cast<FunctionDecl>(definition)), *inherited->getConstructor());
  } else if (const auto* list = dyn_cast<InitListExpr>(&statement); list && !list->isTransparent()) {
    visitAggregate(list->getType(), list->getInitializedFieldInUnion(), list->inits());
  } else if (const auto* parentheses = dyn_cast<CXXParenListInitExpr>(&statement)) {
    visitAggregate(parentheses->getType(), parentheses->getInitializedFieldInUnion(), parentheses->getInitExprs());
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
    if (const auto* function = dyn_cast<FunctionDecl>(name->getDecl()); function && !directCallees_.contains(name))
      link(places_.indirect(function->getType()), *function);
  } else if (const auto* member = dyn_cast<MemberExpr>(&statement)) {
    use(member->getMemberDecl());
  } else if (const auto* call = dyn_cast<CallExpr>(&statement)) {
    visitCall(*call);
  } else if (const auto* assignment = dyn_cast<BinaryOperator>(&statement);
             assignment && assignment->isAssignmentOp()) {
    if (!places_.temporary(assignment->getType())) return;
    const Place place = values_.placeOf(assignment->getLHS());
    assignment->isCompoundAssignmentOp() ? values_.flowOfOperator(place, *assignment)
                                         : values_.flow(place, assignment->getRHS());
    if (const auto* field = dyn_cast<MemberExpr>(assignment->getLHS())) initialise(*field->getMemberDecl(), nullptr);
  } else if (const auto* atomic = dyn_cast<AtomicExpr>(&statement)) {
    visitAtomic(atomic->getPtr(), {atomic->getSubExprs(), atomic->getNumSubExprs()});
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
