#include "analysis/places.hpp"

#include "analysis/attributes.hpp"
#include "analysis/library_rules.hpp"
#include "clang/AST/DeclCXX.h"

namespace gleaner::analysis {

using namespace clang;

bool isObjectPointer(QualType type) { return type->isPointerType() && !type->isFunctionPointerType(); }

bool isVirtual(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  return method && method->isVirtual();
}

bool isUntypedPointer(QualType type) {
  return type->isPointerType() && (type->isVoidPointerType() || isByte(type->getPointeeType()));
}

Place Places::make(QualType type, Place::Kind kind, llvm::function_ref<abi::Key()> key) {
  type = type.getNonReferenceType().getAtomicUnqualifiedType();
  if (type->isDependentType() || !(type->isScalarType() || type->isVectorType())) return {};
  if (isUntypedPointer(type) || isWideNumber(context_, type)) return {key(), kind};
  if (type->isIntegralOrEnumerationType() && !type->isBooleanType()) return {key(), kind, true};
  return {};
}

Place Places::temporary(QualType type) {
  return make(type, Place::Kind::local, [&] { return graph_.newLocal().key; });
}

Place Places::local(const void* owner, unsigned index, QualType type) {
  return make(type, Place::Kind::local, [&] {
    abi::Key& key = locals_[{owner, index}];
    return key ? key : key = graph_.newLocal().key;
  });
}

Place Places::elements(QualType type) {
  return make(type, Place::Kind::elements, [&] { return keys_.of(type); });
}

Place Places::of(const ValueDecl& decl) {
  const auto* parameterDecl = dyn_cast<ParmVarDecl>(&decl);
  if (const auto* function = parameterDecl ? dyn_cast<FunctionDecl>(decl.getDeclContext()) : nullptr)
    return parameter(direct(*function), parameterDecl->getFunctionScopeIndex(), decl.getType());
  const auto* variable = dyn_cast<VarDecl>(&decl);
  if (variable && variable->hasLocalStorage()) return local(variable, 0, decl.getType());
  if (variable && variable->getType().isConstQualified() && variable->hasConstantInitialization()) return {};
  // The program itself answers for what such a field holds.
  const auto* field = dyn_cast<FieldDecl>(&decl);
  if (field && (roleOf(*field) == FieldRole::count || attributeOf(*field, Attribute::untraced) ||
                attributeOf(*field->getParent(), Attribute::untraced) ||
                (!isInLibrary(*field) && traceFunctionOf(*field->getParent()))))
    return {};
  if (!variable && !field) return {};
  return make(decl.getType(), Place::Kind::field, [&] { return keys_.of(decl); });
}

Place Places::memoryBehind(const Expr* member) {
  const auto* access = dyn_cast_or_null<MemberExpr>(member ? member->IgnoreParens() : nullptr);
  const auto* field = access ? dyn_cast<FieldDecl>(access->getMemberDecl()) : nullptr;
  if (!field || field->getType()->isPointerType() || isWideNumber(context_, field->getType()) ||
      (!field->getType()->isScalarType() && !field->getType()->isIncompleteType() &&
       context_.getTypeSize(field->getType()) >= 64))
    return {};
  return memoryOf(context_.getTypeDeclType(cast<TypeDecl>(field->getParent())));
}

Place Places::parameter(Callee callee, unsigned index, QualType type) {
  if (callee.function) return local(callee.function, index, type);
  return make(type, Place::Kind::shared, [&] { return Keys::combine(callee.key, index); });
}

// Every unit that calls an inline function or a template has its own copy to analyse.
Callee Places::direct(const FunctionDecl& function) {
  const FunctionDecl* definition = function.getDefinition();
  if (definition && definition->hasBody() && isDiscardableGVALinkage(context_.GetGVALinkageForFunction(definition)))
    return {function.getCanonicalDecl(), 0};
  return {nullptr, keys_.of(function)};
}

Callee Places::named(const FunctionDecl& function) {
  if (!isVirtual(function)) return direct(function);
  return {nullptr, Keys::of(function.getIdentifier() ? function.getName() : "operator", function.getNumParams())};
}

SmallVector<Place> Places::wideNumbersIn(QualType type) {
  SmallVector<Place> found;
  SmallVector<QualType> pending{type};
  llvm::SmallPtrSet<const RecordDecl*, 8> seen;
  while (!pending.empty()) {
    const QualType next = context_.getBaseElementType(pending.pop_back_val());
    const RecordDecl* record = next->isIncompleteType() ? nullptr : next->getAsRecordDecl();
    if (isWideNumber(context_, next)) found.push_back(elements(next));
    if (!record || !seen.insert(record).second) continue;
    if (const auto* derived = dyn_cast<CXXRecordDecl>(record))
      for (const CXXBaseSpecifier& base : derived->bases()) pending.push_back(base.getType());
    for (const FieldDecl* field : record->getDefinition()->fields())
      isWideNumber(context_, field->getType()) ? found.push_back(of(*field)) : pending.push_back(field->getType());
  }
  return found;
}

bool Places::mayHoldPointers(QualType type) {
  return viewOf(type) &&
         (context_.getBaseElementType(type)->isIncompleteType() || holdsPointers(context_.getBaseElementType(type)));
}

// A type that is incomplete here may hold anything.
abi::Key Places::viewOf(QualType type) {
  if (type->isVoidType() || type->isFunctionType() || type->isVariablyModifiedType() || type->isDependentType())
    return 0;
  type = context_.getBaseElementType(type);
  if (type->isIncompleteType()) return keys_.of(type);
  const model::Layout layout = layouts_.ofObject(type);
  return layout.holdsPointers() || layout.has(abi::StepKind::bytes) ? keys_.of(type) : 0;
}

} // namespace gleaner::analysis
