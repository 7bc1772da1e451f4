#include "analysis/call_flows.hpp"

#include "analysis/library_rules.hpp"
#include "analysis/statements.hpp"
#include "clang/AST/ExprCXX.h"

namespace gleaner::analysis {

using namespace clang;

namespace {

const FunctionType* functionBehind(QualType type) {
  if (!type.isNull() && !type->getPointeeType().isNull()) type = type->getPointeeType();
  return type.isNull() ? nullptr : type->getAs<FunctionType>();
}

const FunctionProtoType* prototypeOf(const CallExpr& call) {
  QualType type = call.getDirectCallee() ? call.getDirectCallee()->getType() : call.getCallee()->getType();
  if (type->isSpecificPlaceholderType(BuiltinType::BoundMember)) type = Expr::findBoundMemberType(call.getCallee());
  return dyn_cast_or_null<FunctionProtoType>(functionBehind(type));
}

// With no prototype, any register may hold a word.
SmallVector<QualType> parametersOf(const ASTContext& context, const FunctionType& type) {
  constexpr unsigned argumentRegisters = 6;
  const auto* prototype = dyn_cast<FunctionProtoType>(&type);
  return prototype ? SmallVector<QualType>(prototype->param_types())
                   : SmallVector<QualType>(argumentRegisters, context.LongTy);
}

} // namespace

void CallFlows::link(Callee caller, Callee own, const FunctionDecl& function) {
  const auto pass = [&](QualType type, Place to, Place from) {
    type->isReferenceType() ? values_.join(to, from) : graph_.add(Kind::copy, to, from);
  };
  for (const auto [index, parameter] : llvm::enumerate(function.parameters()))
    pass(parameter->getType(), places_.parameter(own, index, parameter->getType()),
         places_.parameter(caller, index, parameter->getType()));
  if (function.isVariadic()) graph_.add(Kind::copy, places_.variadicArguments(own), places_.variadicArguments(caller));
  const QualType result = function.getReturnType();
  pass(result, places_.result(caller, result), places_.result(own, result));
}

void CallFlows::linkNumbers(Callee caller, Callee callee, const FunctionType& type) {
  for (const auto [index, parameter] : llvm::enumerate(parametersOf(context_, type)))
    if (isWideNumber(context_, parameter))
      graph_.add(Kind::copy, places_.parameter(callee, index, parameter), places_.parameter(caller, index, parameter));
  if (const QualType result = type.getReturnType(); isWideNumber(context_, result))
    graph_.add(Kind::copy, places_.result(caller, result), places_.result(callee, result));
}

void CallFlows::define(const FunctionDecl& function) {
  const Callee callee = places_.named(function);
  if (isVirtual(function)) link(callee, function);
  if (callee.function) return;
  if (isWideNumber(context_, function.getReturnType().getNonReferenceType()))
    graph_.addFact(Kind::defined, places_.result(callee, function.getReturnType()));
  if (function.isExternC() && function.getVisibility() != HiddenVisibility)
    linkNumbers(places_.exported(function.getType()), callee, *functionBehind(function.getType()));
}

// A function of this type may be called as any other that is the result of a cast, with numbers for its pointers.
void CallFlows::castFrom(const FunctionType& type) {
  linkNumbers(Places::anyCast(), places_.indirect({&type, 0}), type);
  for (const auto [index, parameter] : llvm::enumerate(parametersOf(context_, type)))
    if (isObjectPointer(parameter) || parameter->isReferenceType())
      graph_.addFact(Kind::punned, places_.parameter(Places::anyCast(), index, context_.LongTy));
}

void CallFlows::castTo(const FunctionType& type) {
  linkNumbers(places_.indirect({&type, 0}), Places::anyCast(), type);
  if (isObjectPointer(type.getReturnType()) || type.getReturnType()->isReferenceType())
    graph_.addFact(Kind::punned, places_.result(Places::anyCast(), context_.LongTy));
}

void CallFlows::visitCast(const CastExpr& conversion) {
  if (!llvm::is_contained({CK_BitCast, CK_NoOp, CK_PointerToIntegral, CK_IntegralToPointer, CK_ReinterpretMemberPointer,
                           CK_LValueToRValueBitCast},
                          conversion.getCastKind()) ||
      conversion.getType()->isFunctionType())
    return;
  const FunctionType *from = functionBehind(conversion.getSubExpr()->getType()),
                     *to = functionBehind(conversion.getType());
  // Qualifiers and exception specifications make no difference.
  if (from && to && conversion.getCastKind() == CK_NoOp && from->getTypeClass() == to->getTypeClass()) return;
  if (from) castFrom(*from);
  if (to) castTo(*to);
  // A variable that holds a function may be read or written as another type.
  for (const QualType type : {conversion.getSubExpr()->getType(), conversion.getType()})
    if (conversion.getCastKind() == CK_BitCast && type->isPointerType() &&
        type->getPointeeType()->isFunctionPointerType() && isa<ExplicitCastExpr>(conversion))
      castBothWays(*functionBehind(type->getPointeeType()));
}

// A union casts between its members.
void CallFlows::visitMember(const ValueDecl& member) {
  const auto* field = dyn_cast<FieldDecl>(&member);
  if (!field || !field->getType()->isFunctionPointerType() || !field->getParent()->isUnion() || isInLibrary(member))
    return;
  for (const FieldDecl* each : field->getParent()->fields())
    if (each->getType()->isFunctionPointerType()) castBothWays(*functionBehind(each->getType()));
}

void CallFlows::visitArguments(Callee callee, const FunctionProtoType* type, ArrayRef<const Expr*> arguments) {
  for (const auto [index, argument] : llvm::enumerate(arguments)) {
    const bool isDeclared = type && index < type->getNumParams();
    const QualType parameter = isDeclared ? type->getParamType(index) : argument->getType();
    const Place place = places_.parameter(callee, index, parameter);
    if (isDeclared || !type)
      values_.bind(place, parameter, argument);
    else if (isObjectPointer(parameter) && !place)
      values_.flowOfAddress(places_.variadicArguments(callee), argument);
    else if (place && !place.isNarrow)
      values_.flow(places_.variadicArguments(callee), argument);
  }
}

// Every operand may end up in the object, and those that are pointers may receive its value.
void CallFlows::visitAtomic(const Expr* object, ArrayRef<const Expr*> operands) {
  const Place place = values_.pointee(object);
  for (const Expr* operand : operands)
    if (operand != object && operand->getType()->isPointerType() && !isUntypedPointer(operand->getType()))
      values_.join(place, values_.pointee(operand));
    else if (operand != object && !place.isNarrow && !places_.temporary(operand->getType()).isNarrow)
      values_.flow(place, operand);
}

// Any input may come out anywhere. Instructions that touch memory move words, and those that do not compute.
void CallFlows::visitAssembly(const GCCAsmStmt& assembly) {
  const Place in = graph_.newLocal();
  bool computes = !StringRef(assembly.generateAsmString(context_)).trim().empty();
  if (computes) graph_.addUntagging(in);
  for (unsigned index = 0; index < assembly.getNumInputs(); ++index) {
    computes = computes && assembly.getInputConstraint(index) != "m";
    const Expr* input = assembly.getInputExpr(index);
    if (isObjectPointer(input->getType())) {
      const Place address = graph_.newLocal();
      values_.flowOfAddress(address, input);
      graph_.add(Kind::contents, in, address);
    } else {
      values_.flowOfBits(in, input);
    }
  }
  for (unsigned index = 0; index < assembly.getNumOutputs(); ++index)
    computes = computes && !StringRef(assembly.getOutputConstraint(index)).contains('m');
  for (unsigned index = 0; index < assembly.getNumOutputs(); ++index) {
    const Expr* output = assembly.getOutputExpr(index);
    if (isObjectPointer(output->getType())) graph_.addFact(Kind::punned, in);
    for (const Place place : isWideNumber(context_, output->getType()) ? SmallVector<Place>{values_.placeOf(output)}
                                                                       : places_.wideNumbersIn(output->getType())) {
      if (assembly.isOutputPlusConstraint(index)) graph_.add(Kind::copy, in, place);
      graph_.add(Kind::copy, place, in);
      if (computes) graph_.add(Kind::shift, place, in);
    }
  }
}

void CallFlows::visitVariadicMacro(const CallExpr& call, const ValueDecl& definition) {
  const auto* function = dyn_cast<FunctionDecl>(&definition);
  for (const Expr* argument : call.arguments()) spent_.insert(withoutConversions(argument));
  if (call.getDirectCallee()->getName().ends_with("va_start") && function)
    graph_.add(Kind::copy, values_.argumentsIn(call.getArg(0)), places_.variadicArguments(places_.direct(*function)));
  if (call.getDirectCallee()->getName().ends_with("va_copy"))
    graph_.add(Kind::copy, values_.argumentsIn(call.getArg(0)), values_.argumentsIn(call.getArg(1)));
}

void CallFlows::visitImportedCall(const CallExpr& call, Callee callee, ArrayRef<const Expr*> arguments) {
  const Place result = places_.result(callee, call.getType());
  graph_.addFact(Kind::imported, result);
  importedResults.insert({result.key, &call});
  for (const auto [index, argument] : llvm::enumerate(arguments))
    if (isWideNumber(context_, argument->getType()))
      graph_.add(Kind::foreign, result, places_.parameter(callee, index, argument->getType()));
}

// As pthread_create does, a function that is given a callback may give that its other arguments.
void CallFlows::visitCallbacks(ArrayRef<const Expr*> arguments) {
  for (const Expr* callback : arguments)
    if (const FunctionType* type = functionBehind(callback->getType()))
      for (const auto [index, parameter] : llvm::enumerate(parametersOf(context_, *type)))
        for (const Expr* context : arguments)
          if (context_.hasSameUnqualifiedType(parameter, context_.VoidPtrTy) &&
              context_.hasSameType(context->getType(), context_.VoidPtrTy))
            values_.flow(places_.parameter(places_.indirect({type, 0}), index, parameter), context);
}

// It may store any of its operands through any of its pointers.
void CallFlows::visitIntrinsic(const CallExpr& call, StringRef name) {
  const Kind kind = !name.ends_with("_overflow") ? Kind::copy : name.contains("mul") ? Kind::scaling : Kind::addition;
  for (const Expr* argument : call.arguments())
    if (values_.pointsToWideNumber(argument)) values_.flowOfArguments(kind, values_.pointee(argument), call);
}

void CallFlows::visitCall(const CallExpr& call, const ValueDecl& definition) {
  const FunctionDecl* function = call.getDirectCallee();
  if (function) spent_.insert(call.getCallee()->IgnoreParenImpCasts());
  ArrayRef<const Expr*> arguments(call.getArgs(), call.getNumArgs());
  const StringRef name = function && function->getIdentifier() ? function->getName() : "";
  if (name.starts_with("__sync_") && !arguments.empty()) return visitAtomic(arguments.front(), arguments);
  if (name.starts_with("__builtin_") && name.contains("va_") && !arguments.empty())
    return visitVariadicMacro(call, definition);
  // As vprintf does, it only reads the list.
  if (function && !arguments.empty() && isOfTheSystem(*function) && name.starts_with("v"))
    spent_.insert(withoutConversions(arguments.back()));
  if (function && isIntrinsic(*function)) return visitIntrinsic(call, name);
  if (function && (function->getBuiltinID() != 0 || passesArgumentOn(*function) || isBitCast(*function))) return;

  const auto* method = dyn_cast_or_null<CXXMethodDecl>(function);
  if (method && isa<CXXOperatorCallExpr>(call) && !method->isExplicitObjectMemberFunction())
    arguments = arguments.drop_front();
  const Callee callee = values_.calleeOf(call);
  visitArguments(callee, prototypeOf(call), arguments);
  // The pointer may come from dlsym, which names no function.
  if (const FunctionType* type = function ? nullptr : functionBehind(call.getCallee()->getType()))
    linkNumbers(callee, places_.exported({type, 0}), *type);
  // The text of all strings is one place, whatever their characters.
  if (function && isStringMember(*function) && call.getType()->isPointerType() && !isUntypedPointer(call.getType()))
    graph_.add(Kind::copy, places_.memoryOf(call.getType()->getPointeeType()), Places::text());
  if (function && !callee.function) visitSharedCall(call, callee, arguments);
}

// The function may be defined in another unit, or where the plugin did not see it.
void CallFlows::visitSharedCall(const CallExpr& call, Callee callee, ArrayRef<const Expr*> arguments) {
  const FunctionDecl* function = call.getDirectCallee();
  if (!function->hasBody()) visitCallbacks(arguments);
  if (hasName(*function, {"pthread_setspecific", "tss_set"}) && arguments.size() == 2)
    values_.flow(Places::threadKeys(), arguments[1]);
  if (hasName(*function, {"pthread_getspecific", "tss_get"}))
    graph_.add(Kind::copy, places_.result(callee, call.getType()), Places::threadKeys());
  if (isStackArgument(*function))
    for (const Expr* argument : arguments.take_front(2))
      graph_.addFact(Kind::viewed, values_.valueOf(argument), abi::Fate::manyViews);
  if (isWideNumber(context_, call.getType()) && !function->hasBody() && !isOfTheSystem(*function))
    visitImportedCall(call, callee, arguments);
  if (call.getType()->isRecordType() && function->isExternC() && isOfTheSystem(*function)) // As ldiv is.
    for (const Place part : places_.wideNumbersIn(call.getType())) values_.flowOfArguments(Kind::foreign, part, call);
}

void CallFlows::visitName(const DeclRefExpr& name) {
  const auto* function = dyn_cast<FunctionDecl>(name.getDecl());
  const bool isList =
      name.getType()->isArrayType() && context_.hasSameType(name.getType(), context_.getBuiltinVaListType());
  if ((!function && !isList) || spent_.contains(&name)) return;
  if (function) link(places_.indirect(function->getType()), places_.named(*function), *function);
  if (function && copiesBytes(*function))
    graph_.add(Kind::contents, Places::rawCopies(),
               places_.parameter(places_.direct(*function), 1, context_.VoidPtrTy));
  if (isList) graph_.add(Kind::copy, Places::anyVariadicArguments(), values_.argumentsIn(&name));
}

void CallFlows::visit(const Stmt& statement, const ValueDecl& definition) {
  if (const Expr* pointer = atomicallyMaskedAt(statement)) graph_.addUntagging(values_.pointee(pointer));
  if (const std::optional<AtomicUpdate> update = atomicUpdateAt(context_, statement)) {
    values_.flowOfUpdate(cast<Expr>(statement), *update);
  } else if (const auto* conversion = dyn_cast<CastExpr>(&statement)) {
    visitCast(*conversion);
  } else if (const auto* name = dyn_cast<DeclRefExpr>(&statement)) {
    visitName(*name);
  } else if (const auto* call = dyn_cast<CallExpr>(&statement)) {
    visitCall(*call, definition);
  } else if (const auto* atomic = dyn_cast<AtomicExpr>(&statement)) {
    visitAtomic(atomic->getPtr(), {atomic->getSubExprs(), atomic->getNumSubExprs()});
  } else if (const auto* argument = dyn_cast<VAArgExpr>(&statement)) {
    spent_.insert(withoutConversions(argument->getSubExpr()));
    if (isObjectPointer(argument->getType())) graph_.addFact(Kind::punned, values_.argumentsIn(argument->getSubExpr()));
  } else if (const auto* member = dyn_cast<MemberExpr>(&statement)) {
    visitMember(*member->getMemberDecl());
  } else if (const auto* raise = dyn_cast<CXXThrowExpr>(&statement); raise && raise->getSubExpr()) {
    values_.flow(places_.thrown(raise->getSubExpr()->getType()), raise->getSubExpr());
    if (isObjectPointer(raise->getSubExpr()->getType()))
      values_.flowOfAddress(places_.thrown(context_.VoidPtrTy), raise->getSubExpr());
  } else if (const auto* handler = dyn_cast<CXXCatchStmt>(&statement); handler && handler->getExceptionDecl()) {
    graph_.add(Kind::copy, places_.of(*handler->getExceptionDecl()), places_.thrown(handler->getCaughtType()));
  } else if (const auto* assembly = dyn_cast<GCCAsmStmt>(&statement)) {
    if (!castsForCaller(definition)) visitAssembly(*assembly); // start_lifetime_as has some that moves nothing.
  }
}

} // namespace gleaner::analysis
