#include "checks/precision.hpp"

#include "analysis/attributes.hpp"
#include "analysis/held_types.hpp"
#include "checks/messages.hpp"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Basic/SourceManager.h"

namespace gleaner::checks {

using namespace clang;
using analysis::Attribute;

namespace {

// As the messages list them.
enum class Reason : std::uint8_t { attribute, storage, sharedInUnion, converted, reused };
enum class Loss : std::uint8_t { arrays, numbers, text };

bool isPointerLike(QualType type) {
  return (type->isPointerType() && !type->isFunctionPointerType()) || type->isRecordType();
}

} // namespace

void PrecisionCheck::noteAllocation(QualType element, SourceLocation location) {
  if (options_.remarks || options_.strict) allocations_.push_back({element, location});
}

bool PrecisionCheck::isWidened(abi::Key key) const { return fates_.get(key).has(abi::Fate::kept); }

void PrecisionCheck::checkElements(QualType type, SourceLocation location) {
  type = context_.getBaseElementType(type).getCanonicalType().getUnqualifiedType();
  if (options_.strict && type->isArithmeticType() && !analysis::isByte(type) && isWidened(keys_.of(type)) &&
      seen_.insert(type.getTypePtr()).second)
    report(context_.getDiagnostics(), location, message::widensEverywhere) << static_cast<int>(Loss::arrays) << type;
}

void PrecisionCheck::checkField(const FieldDecl& field, QualType holder) {
  const QualType type = field.getType(), element = context_.getBaseElementType(type);
  const RecordDecl& record = *field.getParent();
  if (type->isArrayType()) checkElements(type, field.getLocation());
  if (!options_.remarks || context_.getSourceManager().isInSystemHeader(field.getLocation()) || isPointerLike(element))
    return;
  const auto isMarked = [&](Attribute which) { return attributeOf(field, which) || attributeOf(record, which); };
  const auto isPointer = [](const FieldDecl* member) { return member->getType()->isPointerType(); };
  const auto remark = [&](Reason reason) {
    report(context_.getDiagnostics(), field.getLocation(), message::scannedConservatively)
        << &field << static_cast<int>(reason) << (type->isArrayType() ? element : holder);
  };
  if (isMarked(Attribute::untraced)) return;
  if (isMarked(Attribute::conservative))
    remark(Reason::attribute);
  else if (type->isConstantArrayType() && analysis::isByte(element) && context_.getTypeSize(type) >= 64)
    remark(Reason::storage);
  else if (record.isUnion() && llvm::any_of(record.fields(), isPointer))
    remark(Reason::sharedInUnion);
  else if (isWidened(keys_.of(holder)) || (type->isArrayType() && isWidened(keys_.of(element))))
    remark(Reason::reused);
  else if (isWidened(keys_.of(field)) && analysis::isWideNumber(context_, type))
    remark(Reason::converted);
}

void PrecisionCheck::checkRecord(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  if (!record || !record->isCompleteDefinition() || !seen_.insert(record).second) return;
  for (const FieldDecl* field : record->fields()) checkField(*field, type.getUnqualifiedType());
  for (const analysis::HeldType& held : analysis::heldTypes(*record)) checkRecord(held.type);
}

void PrecisionCheck::check(const analysis::UnitFlows& unit, std::vector<abi::Flow> flows) {
  DiagnosticsEngine& diagnostics = context_.getDiagnostics();
  fates_ = model::FlowGraph::solve(std::move(flows));
  for (const auto [key, location] : unit.exposures)
    if (fates_.get(key).isSurelyHidden() && seen_.insert(location.getPtrEncoding()).second)
      diagnostics.Report(location, diag::warn_diagnose_if_succeeded) << message::hiddenPointer;

  for (const Allocation& allocation : allocations_) {
    checkElements(allocation.element, allocation.location);
    checkRecord(allocation.element);
  }
  if (!options_.strict) return;
  for (const auto [key, call] : unit.importedResults())
    if (isWidened(key))
      report(diagnostics, call->getExprLoc(), message::widensEverywhere)
          << static_cast<int>(Loss::numbers) << call->getDirectCallee();
  if (isWidened(analysis::Keys::ofText()))
    report(diagnostics, {}, message::widensEverywhere) << static_cast<int>(Loss::text);
}

} // namespace gleaner::checks
