#include "checks/attribute_use.hpp"

#include "analysis/attributes.hpp"
#include "analysis/library_rules.hpp"
#include "checks/messages.hpp"
#include "clang/Sema/Sema.h"

namespace gleaner::checks {
namespace {

using namespace clang;
using analysis::Attribute;

void checkOverrides(DiagnosticsEngine& diagnostics, const NamedDecl& decl) {
  if (!decl.hasAttrs()) return;
  if (const Attr* untraced = attributeOf(decl, Attribute::untraced);
      untraced && attributeOf(decl, Attribute::conservative))
    report(diagnostics, untraced->getLocation(), message::conservativeAndUntraced) << &decl;
}

bool hasTraceSignature(const CXXMethodDecl& method) {
  if (!method.isImplicitObjectMemberFunction() || !method.isConst() || method.isDeleted() || method.isVariadic() ||
      !method.getReturnType()->isVoidType() || method.getNumParams() != 1 || method.isTemplated())
    return false;
  const QualType parameter = method.getParamDecl(0)->getType();
  const CXXRecordDecl* tracer = parameter.getNonReferenceType()->getAsCXXRecordDecl();
  return parameter->isLValueReferenceType() && tracer && tracer->getQualifiedNameAsString() == "gc::tracer";
}

void checkTraceFunctions(DiagnosticsEngine& diagnostics, const CXXRecordDecl& record) {
  int count = 0;
  for (const Decl* member : record.decls())
    if (const auto* method = dyn_cast_or_null<CXXMethodDecl>(member->getAsFunction());
        method && method->hasAttrs() && attributeOf(*method, Attribute::trace)) {
      if (!hasTraceSignature(*method)) report(diagnostics, method->getLocation(), message::traceSignature);
      if (++count == 2) report(diagnostics, method->getLocation(), message::secondTrace) << &record;
    }
}

} // namespace

void checkAttributeUse(Sema& sema, NoCollectCheck& noCollect, RecordDecl& record) {
  DiagnosticsEngine& diagnostics = sema.getDiagnostics();
  checkOverrides(diagnostics, record);
  for (const FieldDecl* field : record.fields()) checkOverrides(diagnostics, *field);

  auto* type = dyn_cast<CXXRecordDecl>(&record);
  if (!type) return;
  checkTraceFunctions(diagnostics, *type);
  const Attr* finalize = attributeOf(record, Attribute::finalize);
  if (!finalize) return;
  if (noCollect.forbids(sema.Context.getTypeDeclType(cast<TypeDecl>(type))))
    report(diagnostics, finalize->getLocation(), message::finalizeAndNoCollect)
        << type << (attributeOf(record, Attribute::noCollect) != nullptr);
  if (const CXXDestructorDecl* destructor = sema.LookupDestructor(type); destructor && destructor->isDeleted())
    report(diagnostics, finalize->getLocation(), message::finalizeWithoutDestructor) << type;
}

} // namespace gleaner::checks
