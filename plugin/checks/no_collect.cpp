#include "checks/no_collect.hpp"

#include "analysis/attributes.hpp"
#include "analysis/library_rules.hpp"
#include "checks/messages.hpp"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/Sema.h"

namespace gleaner::checks {

using namespace clang;

NoCollectCheck::Verdict NoCollectCheck::judge(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  if (!record || !record->isCompleteDefinition()) return {};
  if (const auto [known, isNew] = verdicts_.try_emplace(record); !isNew) return known->second;
  if (attributeOf(*record, analysis::Attribute::noCollect)) return verdicts_[record] = {true, std::nullopt};
  for (const analysis::HeldType& held : analysis::heldTypes(*record))
    if (judge(held.type).forbidden) return verdicts_[record] = {true, held};
  return {};
}

const FunctionDecl* NoCollectCheck::functionBeingInstantiated() const {
  for (const Sema::CodeSynthesisContext& context : llvm::reverse(sema_.CodeSynthesisContexts))
    if (const auto* function = dyn_cast_or_null<FunctionDecl>(context.Entity);
        function && context.Kind == Sema::CodeSynthesisContext::TemplateInstantiation)
      return function;
  return nullptr;
}

void NoCollectCheck::noteRequest(const FunctionDecl& function) {
  if (!sema_.CodeSynthesisContexts.empty())
    requests_.try_emplace(&function, functionBeingInstantiated(),
                          sema_.CodeSynthesisContexts.front().PointOfInstantiation);
}

SourceLocation NoCollectCheck::usersLocation(SourceLocation location) const {
  const auto isUsers = [&](SourceLocation at) {
    return at.isValid() && !sema_.getSourceManager().isInSystemHeader(at);
  };
  if (isUsers(location)) return location;
  for (const FunctionDecl* function = functionBeingInstantiated(); function;) {
    if (isUsers(function->getPointOfInstantiation())) return function->getPointOfInstantiation();
    const Request request = requests_.lookup(function);
    if (!request.by && isUsers(request.outermost)) return request.outermost;
    function = request.by;
  }
  return location;
}

void NoCollectCheck::answerProbe(const CXXRecordDecl& record) {
  const auto* probe = dyn_cast<ClassTemplateSpecializationDecl>(&record);
  if (!probe || !analysis::hasName(*probe, {"no_collect_probe"}) ||
      probe->getSpecializedTemplate()->getQualifiedNameAsString() != "gc::detail::no_collect_probe")
    return;
  for (Decl* member : probe->decls())
    if (const auto* answers = dyn_cast<EnumDecl>(member))
      for (EnumConstantDecl* answer : answers->enumerators()) {
        llvm::APSInt value = answer->getInitVal();
        value = forbids(probe->getTemplateArgs()[0].getAsType()) ? 1 : 0;
        answer->setInitVal(sema_.Context, value);
      }
}

void NoCollectCheck::check(const analysis::AllocationSite& site) {
  QualType named = sema_.Context.getBaseElementType(site.element);
  if (!site.operatorNew || !judge(named).forbidden) return;

  // Name what the user wrote rather than the container's node.
  for (auto held = judge(named).through; held && analysis::isLibraryInternal(*named->getAsRecordDecl());
       held = judge(named).through)
    named = held->type;
  QualType marked = named;
  while (const auto held = judge(marked).through) marked = held->type;

  const SourceLocation location = usersLocation(site.expression->getBeginLoc());
  if (!reported_.emplace(location, named->getAsRecordDecl()).second) return;
  report(sema_.getDiagnostics(), location, message::noCollect)
      << named.getCanonicalType() << (marked != named) << marked.getCanonicalType();
  explain(named);
}

void NoCollectCheck::explain(QualType type) {
  while (const auto held = judge(type).through) {
    if (!sema_.getSourceManager().isInSystemHeader(held->location))
      report(sema_.getDiagnostics(), held->location, message::holds)
          << type.getCanonicalType() << static_cast<int>(held->as) << held->type.getCanonicalType()
          << (held->field ? held->field->getDeclName() : DeclarationName());
    type = held->type;
  }
  report(sema_.getDiagnostics(), attributeOf(*type->getAsRecordDecl(), analysis::Attribute::noCollect)->getLocation(),
         message::marked)
      << type.getCanonicalType().getUnqualifiedType();
}

} // namespace gleaner::checks
