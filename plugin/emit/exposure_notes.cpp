#include "emit/exposure_notes.hpp"

#include "analysis/attributes.hpp"
#include "analysis/library_rules.hpp"
#include "analysis/reinterpretation.hpp"
#include "analysis/statements.hpp"
#include "gleaner/abi/entry_points.hpp"
#include "clang/AST/ExprCXX.h"

namespace gleaner::emit {

using namespace clang;
using analysis::Note;
using analysis::operandOf;
using analysis::withoutCasts;

namespace {

bool isTraced(const RecordDecl* record) {
  return record && record->isCompleteDefinition() && analysis::traceFunctionOf(*record);
}

CastExpr* asConversionToInteger(Expr* expression) {
  auto* conversion = dyn_cast<CastExpr>(expression->IgnoreParens());
  return conversion && conversion->getCastKind() == CK_PointerToIntegral ? conversion : nullptr;
}

bool readsPointerAsInteger(const ASTContext& context, const CastExpr& load) {
  const auto* member = dyn_cast<MemberExpr>(load.getSubExpr()->IgnoreParens());
  return member && load.getType()->isIntegerType() && analysis::isOfLocalUnion(*member) &&
         context.getTypeSize(load.getType()) == 64 &&
         llvm::any_of(cast<FieldDecl>(member->getMemberDecl())->getParent()->fields(),
                      [](const FieldDecl* field) { return field->getType()->isPointerType(); });
}

} // namespace

// A type with a trace function accounts for its own encoding, and the standard library hides nothing of its own.
ExposureNotes::ExposureNotes(FunctionDecl& function, analysis::Keys& keys, NoteWriter& notes)
    : function_(function), context_(function.getASTContext()), keys_(keys), notes_(notes) {
  const auto* record = dyn_cast<RecordDecl>(function.getDeclContext());
  const bool isExempt = analysis::isInLibrary(function) ? !analysis::computesForCaller(function) : isTraced(record);
  if (!isExempt) arithmetic_.emplace(function, keys, notes);
}

bool ExposureNotes::isWorthNoting(const Expr& pointer) const {
  const QualType type = withoutCasts(&pointer)->getType();
  return type->isPointerType() && !type->isFunctionPointerType() && !pointer.isInstantiationDependent() &&
         !isTraced(type->getPointeeType()->getAsRecordDecl()) &&
         (pointer.isGLValue() || !pointer.isEvaluatable(context_));
}

void ExposureNotes::noteConversion(Stmt*& slot, const Expr& pointer, StringRef text) {
  if (isWorthNoting(pointer)) notes_.around(slot, Note::exposed, {keys_.of(pointer.getBeginLoc()), text});
}

// A record of one word may wrap a pointer.
void ExposureNotes::noteBits(Stmt*& slot, const Expr& source) {
  if (source.getType()->isRecordType() && context_.getTypeSize(source.getType()) == 64)
    notes_.around(slot, Note::exposed, {keys_.of(source.getBeginLoc())});
  else
    noteConversion(slot, source);
}

// Most differences stay within one object, which the runtime can tell. Only a self-relative one is surely a link.
void ExposureNotes::noteDifference(BinaryOperator& difference) {
  CastExpr* conversion = asConversionToInteger(difference.getRHS());
  if (!difference.getRHS()->getType()->isPointerType() &&
      (!conversion || context_.getTypeSize(difference.getType()) != 64))
    return;
  Stmt *&object = operandOf(difference, 0), *&base = conversion ? operandOf(*conversion, 0) : operandOf(difference, 1);
  const Expr *target = withoutCasts(cast<Expr>(object)), *origin = withoutCasts(cast<Expr>(base));
  const Expr* addressed = analysis::ValueFlows::addressed(origin);
  const bool isSelfRelative = isa<CXXThisExpr>(origin) || (addressed && isa<MemberExpr>(addressed->IgnoreParens()));
  const bool isRetyped = conversion || !context_.hasSimilarType(target->getType(), cast<Expr>(object)->getType());
  const CastExpr* converted = asConversionToInteger(difference.getLHS());
  const Expr* pointer = converted ? converted->getSubExpr() : cast<Expr>(conversion ? base : object);
  const bool isBetweenRecords =
      keptInField_.contains(&difference) && origin->getType()->getPointeeOrArrayElementType()->isRecordType();
  if ((!isSelfRelative && !isRetyped && !isBetweenRecords) || !isWorthNoting(*pointer)) return;
  const abi::Key key = keys_.of(difference.getOperatorLoc());
  notes_.around(object, Note::remember, {key});
  // A member of the target's own type may be the first of an array.
  const bool isLink = isa<CXXThisExpr>(origin) || (isSelfRelative && isRetyped);
  notes_.around(base, Note::exposed, {key, isLink ? "" : analysis::quietExposure});
}

void ExposureNotes::noteKeptInField(const Expr* value) {
  value = value->IgnoreParenCasts();
  keptInField_.insert(value);
  if (const auto* choice = dyn_cast<ConditionalOperator>(value))
    for (const Expr* branch : {choice->getTrueExpr(), choice->getFalseExpr()}) noteKeptInField(branch);
}

void ExposureNotes::noteAssignment(BinaryOperator& assignment) {
  if (isa<MemberExpr>(assignment.getLHS()->IgnoreParens())) noteKeptInField(assignment.getRHS());
  if (assignment.getType()->isPointerType() && analysis::splittingUnionOf(assignment.getLHS()))
    noteConversion(operandOf(assignment, 1), *assignment.getRHS());
  if (!analysis::copiesByte(assignment)) return;
  if (!queues_) queues_.emplace(function_);
  if (queues_->isInQueue(*assignment.getLHS()))
    notes_.around(operandOf(assignment, 1), Note::queued, {keys_.of(assignment.getOperatorLoc())});
}

void ExposureNotes::noteResumedCopy(CallExpr& call) {
  const QualType type = analysis::pointeeOf(call.getArg(1));
  if (type.isNull() || !(type->isVoidType() || analysis::isByte(type))) return;
  if (!call.getArg(2)->getType()->isIntegerType() || call.getArg(2)->isIntegerConstantExpr(context_)) return;
  if (!copies_) copies_.emplace(function_);
  if (!copies_->resumes(*call.getArg(1))) return;
  const abi::Key key = keys_.of(call.getRParenLoc());
  notes_.around(operandOf(call, 2), Note::remember, {key});
  notes_.around(operandOf(call, 3), Note::resumed, {key});
}

void ExposureNotes::noteCast(Stmt*& slot, CastExpr& conversion) {
  if (const CastExpr* inner = asConversionToInteger(conversion.getSubExpr());
      inner && context_.hasSameUnqualifiedType(conversion.getType(), context_.IntTy))
    takenAsInt_.insert(inner);
  if (conversion.getCastKind() == CK_PointerToIntegral) {
    // As the argument of a callback, which carries a number.
    const bool isNumber = takenAsInt_.contains(&conversion) && conversion.getSubExpr()->getType()->isVoidPointerType();
    noteConversion(operandOf(conversion, 0), *conversion.getSubExpr(), isNumber ? analysis::quietExposure : "");
  }
  if (const Expr* pointer = analysis::pointerSplitBy(context_, conversion); pointer && isWorthNoting(*pointer))
    notes_.around(operandOf(conversion, 0), Note::exposedAt, {keys_.of(pointer->getBeginLoc())});
  if (conversion.getCastKind() == CK_LValueToRValueBitCast && conversion.getType()->isIntegerType())
    noteBits(slot, *conversion.getSubExpr());
  if (conversion.getCastKind() == CK_LValueToRValue && readsPointerAsInteger(context_, conversion))
    notes_.around(slot, Note::exposed, {keys_.of(conversion.getExprLoc())});
}

void ExposureNotes::noteCall(Stmt*& slot, CallExpr& call) {
  if (analysis::isBitCast(*call.getDirectCallee()) && call.getType()->isIntegerType()) noteBits(slot, *call.getArg(0));
  if (!analysis::copiesBytes(*call.getDirectCallee()) || call.getNumArgs() < 3) return;
  noteResumedCopy(call);
  const Expr* source = analysis::ValueFlows::addressed(withoutCasts(call.getArg(1)));
  const QualType destination = analysis::pointeeOf(call.getArg(0));
  if (!source || destination.isNull()) return;
  const auto size = call.getArg(2)->getIntegerConstantExpr(context_);
  if (size && source->getType()->isRecordType() && analysis::isLocalHalves(context_, call.getArg(0)))
    return notes_.around(
        operandOf(call, 2), Note::exposedAt,
        {keys_.of(source->getBeginLoc()), std::to_string(size->getLimitedValue(abi::largestLaneCell) / abi::wordSize)});
  if (!isWorthNoting(*source)) return;
  // No scan finds an address in fewer bytes than a word.
  const bool isShort = size && size->ult(abi::wordSize);
  if (isShort || (destination->isArithmeticType() && !analysis::isByte(destination)))
    notes_.around(operandOf(call, 2), Note::exposedAt,
                  {keys_.of(source->getBeginLoc()), isShort ? StringRef(analysis::biasedExposure) : StringRef()});
}

void ExposureNotes::noteStatement(Stmt*& slot) {
  Stmt& statement = *analysis::unwrapped(slot);
  // The library does these on the program's behalf.
  if (const auto update = analysis::atomicUpdateAt(context_, statement))
    notes_.around(update->operand, Note::operand, {keys_.of(statement.getEndLoc())});
  if (!arithmetic_) return;
  ArithmeticNotes& arithmetic = *arithmetic_;
  if (auto* conversion = dyn_cast<CastExpr>(&statement)) {
    noteCast(slot, *conversion);
  } else if (auto* call = dyn_cast<CallExpr>(&statement); call && call->getDirectCallee()) {
    noteCall(slot, *call);
  } else if (auto* operation = dyn_cast<BinaryOperator>(&statement); operation && operation->getOpcode() == BO_Sub) {
    noteDifference(*operation);
  } else if (operation && operation->getOpcode() == BO_Assign) {
    noteAssignment(*operation);
  } else if (const auto* declaration = dyn_cast<DeclStmt>(&statement)) {
    for (VarDecl* variable : analysis::variablesOf(*declaration))
      if (InitListExpr* list = analysis::splittingListOf(*variable))
        noteConversion(operandOf(*list, 0), *list->getInit(0));
  }
  arithmetic.noteStatement(slot);
}

} // namespace gleaner::emit
