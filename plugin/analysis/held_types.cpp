#include "analysis/held_types.hpp"

#include "analysis/clang_versions.hpp"
#include "analysis/library_rules.hpp"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/Expr.h"

namespace gleaner::analysis {
namespace {

using namespace clang;

QualType innermost(const ASTContext& context, QualType type) {
  type = context.getBaseElementType(type);
  const auto* atomic = type->getAs<AtomicType>();
  return atomic ? atomic->getValueType() : type;
}

void addSizeofOperands(const Stmt* statement, SmallVectorImpl<QualType>& found) {
  if (!statement) return;
  const auto* trait = dyn_cast<UnaryExprOrTypeTraitExpr>(statement);
  if (trait && trait->getKind() == UETT_SizeOf) found.push_back(trait->getTypeOfArgument());
  for (const Stmt* child : statement->children()) addSizeofOperands(child, found);
}

// The T in a field written as `char bytes[n * sizeof(T)]` or `aligned_storage_t<sizeof(T)>`. Instantiation keeps
// those expressions, with T substituted, in the type as it was written.
SmallVector<QualType> typesThatSize(const FieldDecl& field) {
  SmallVector<QualType> found;
  const TypeSourceInfo* written = field.getTypeSourceInfo();
  for (TypeLoc part = written ? written->getTypeLoc() : TypeLoc(); part; part = part.getNextTypeLoc()) {
    if (const auto array = part.getAs<ArrayTypeLoc>()) {
      const QualType element = array.getElementLoc().getType();
      if (element->isCharType() || element->isStdByteType()) addSizeofOperands(array.getSizeExpr(), found);
    }
    auto instance = part.getAs<TemplateSpecializationTypeLoc>();
    if (const TypeLoc scope = scopeOf(part); scope && !instance) // aligned_storage<...>::type
      instance = scope.getAs<TemplateSpecializationTypeLoc>();
    const TemplateDecl* name = instance ? instance.getTypePtr()->getTemplateName().getAsTemplateDecl() : nullptr;
    if (name && name->getIdentifier() && name->getName().starts_with("aligned_storage") && instance.getNumArgs() > 0 &&
        instance.getArgLoc(0).getArgument().getKind() == TemplateArgument::Expression)
      addSizeofOperands(instance.getArgLoc(0).getSourceExpression(), found);
    if (part.getType()->isPointerType() || part.getType()->isReferenceType()) break;
  }
  return found;
}

} // namespace

SmallVector<HeldType> heldTypes(const RecordDecl& record) {
  const ASTContext& context = record.getASTContext();
  SmallVector<HeldType> held;
  const auto add = [&](HeldType::As as, QualType type, SourceLocation location, const FieldDecl* field) {
    held.push_back({as, innermost(context, type), location, field});
  };

  if (const QualType buffered = bufferedType(record); !buffered.isNull())
    add(HeldType::As::storage, buffered, record.getLocation(), nullptr);
  const auto* derived = dyn_cast<CXXRecordDecl>(&record);
  if (derived)
    for (const CXXBaseSpecifier& base : derived->bases())
      add(HeldType::As::base, base.getType(), base.getBaseTypeLoc(), nullptr);
  for (const FieldDecl* field : record.fields()) {
    add(record.isLambda() ? HeldType::As::capture : HeldType::As::member, field->getType(), field->getLocation(),
        field);
    if (derived && derived->getTemplateInstantiationPattern())
      for (const QualType stored : typesThatSize(*field))
        add(HeldType::As::storage, stored, field->getLocation(), field);
  }
  return held;
}

} // namespace gleaner::analysis
