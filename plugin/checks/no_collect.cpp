#include "checks/no_collect.hpp"

#include <ranges>

#include "analysis/attributes.hpp"
#include "analysis/library_rules.hpp"
#include "checks/messages.hpp"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/Sema.h"

namespace gleaner::checks {

using namespace clang;

namespace {

// The innermost comes first.
auto functionsBeingInstantiated(const Sema& sema) {
  using Context = Sema::CodeSynthesisContext;
  return sema.CodeSynthesisContexts | std::views::reverse | std::views::filter([](const Context& context) {
           return context.Kind == Context::TemplateInstantiation && isa_and_present<FunctionDecl>(context.Entity);
         }) |
         std::views::transform([](const Context& context) { return cast<const FunctionDecl>(context.Entity); });
}

} // namespace

NoCollectCheck::Verdict NoCollectCheck::judge(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  if (!record || !record->isCompleteDefinition()) return {};
  if (const auto [known, isNew] = verdicts_.try_emplace(record); !isNew) return known->second;
  if (attributeOf(*record, analysis::Attribute::noCollect)) return verdicts_[record] = {true, std::nullopt};
  for (const analysis::HeldType& held : analysis::heldTypes(*record))
    if (judge(held.type).forbidden) return verdicts_[record] = {true, held};
  return {};
}

void NoCollectCheck::noteRequest(const FunctionDecl& function) {
  if (sema_.CodeSynthesisContexts.empty()) return;
  auto functions = functionsBeingInstantiated(sema_);
  requests_.try_emplace(&function, functions.empty() ? nullptr : *functions.begin(),
                        sema_.CodeSynthesisContexts.front().PointOfInstantiation);
}

SourceLocation NoCollectCheck::usersLocation(SourceLocation location) const {
  const auto isUsers = [&](SourceLocation at) {
    return at.isValid() && !sema_.getSourceManager().isInSystemHeader(at);
  };
  if (isUsers(location)) return location;
  // A constexpr function is instantiated before its request is noted, but while the one that asked is still in hand.
  for (const FunctionDecl* function : functionsBeingInstantiated(sema_))
    while (function) {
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
