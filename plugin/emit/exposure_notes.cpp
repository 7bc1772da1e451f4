#include "emit/exposure_notes.hpp"

#include "analysis/attributes.hpp"
#include "analysis/library_rules.hpp"
#include "analysis/reinterpretation.hpp"
#include "analysis/statements.hpp"
#include "clang/AST/ExprCXX.h"

namespace gleaner::emit {

using namespace clang;
using analysis::Note;
using analysis::withoutCasts;

namespace {

bool isTraced(const RecordDecl* record) {
  return record && record->isCompleteDefinition() && analysis::traceFunctionOf(*record);
}

CastExpr* asConversionToInteger(Expr* expression) {
  auto* conversion = dyn_cast<CastExpr>(expression->IgnoreParens());
  return conversion && conversion->getCastKind() == CK_PointerToIntegral ? conversion : nullptr;
}

const ValueDecl* variableOf(const Expr* expression) {
  expression = withoutCasts(expression);
  if (const auto* member = dyn_cast<MemberExpr>(expression)) return member->getMemberDecl();
  const auto* name = dyn_cast<DeclRefExpr>(expression);
  return name ? name->getDecl() : nullptr;
}

bool readsPointerAsInteger(const ASTContext& context, const CastExpr& load) {
  const auto* member = dyn_cast<MemberExpr>(load.getSubExpr()->IgnoreParens());
  return member && load.getType()->isIntegerType() && analysis::isOfLocalUnion(*member) &&
         context.getTypeSize(load.getType()) == 64 &&
         llvm::any_of(cast<FieldDecl>(member->getMemberDecl())->getParent()->fields(),
                      [](const FieldDecl* field) { return field->getType()->isPointerType(); });
}

Stmt*& operand(Stmt& statement, int index) { return *std::next(statement.child_begin(), index); }

} // namespace

// A type with a trace function accounts for its own encoding, and the standard library hides nothing.
ExposureNotes::ExposureNotes(FunctionDecl& function, analysis::Keys& keys, NoteWriter& notes)
    : context_(function.getASTContext()), keys_(keys), notes_(notes) {
  const auto* record = dyn_cast<RecordDecl>(function.getDeclContext());
  isExempt_ = analysis::isInLibrary(function) ? !record || !analysis::hasName(*record, {"_Relative_pointer_impl"})
                                              : isTraced(record);
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function); constructor && !isExempt_)
    for (const CXXCtorInitializer* initializer : constructor->inits())
      noteAssignment(initializer->getAnyMember(), initializer->getInit());
}

bool ExposureNotes::isWorthNoting(const Expr& pointer) const {
  const QualType type = withoutCasts(&pointer)->getType();
  return type->isPointerType() && !type->isFunctionPointerType() && !pointer.isInstantiationDependent() &&
         !isTraced(type->getPointeeType()->getAsRecordDecl()) &&
         (pointer.isGLValue() || !pointer.isEvaluatable(context_));
}

void ExposureNotes::noteConversion(Stmt*& slot, const Expr& pointer, Note kind) {
  if (isWorthNoting(pointer)) notes_.around(slot, kind, {keys_.of(pointer.getBeginLoc())});
}

// Most differences stay within one object, which the runtime can tell. Only a self-relative one is surely a link.
void ExposureNotes::noteDifference(BinaryOperator& difference) {
  CastExpr* conversion = asConversionToInteger(difference.getRHS());
  if (!difference.getRHS()->getType()->isPointerType() &&
      (!conversion || context_.getTypeSize(difference.getType()) != 64))
    return;
  Stmt *&object = operand(difference, 0), *&base = conversion ? operand(*conversion, 0) : operand(difference, 1);
  const Expr *target = withoutCasts(cast<Expr>(object)), *origin = withoutCasts(cast<Expr>(base));
  const Expr* addressed = analysis::ValueFlows::addressed(origin);
  const bool isSelfRelative = isa<CXXThisExpr>(origin) || (addressed && isa<MemberExpr>(addressed->IgnoreParens()));
  const bool isRetyped = conversion || !context_.hasSimilarType(target->getType(), cast<Expr>(object)->getType());
  const CastExpr* converted = asConversionToInteger(difference.getLHS());
  const Expr* pointer = converted ? converted->getSubExpr() : cast<Expr>(conversion ? base : object);
  if ((!isSelfRelative && !isRetyped) || !isWorthNoting(*pointer)) return;
  const abi::Key key = keys_.of(difference.getOperatorLoc());
  notes_.around(object, Note::remember, {key});
  notes_.around(base, Note::exposed, {key, isSelfRelative ? "" : analysis::quietExposure});
}

ExposureNotes::Origin ExposureNotes::originOf(const Expr* pointer) const {
  pointer = withoutCasts(pointer);
  if (const auto* creation = dyn_cast<CXXNewExpr>(pointer))
    return creation->isArray() ? Origin::allocation : Origin::call;
  const auto* call = dyn_cast<CallExpr>(pointer);
  if (!call) return origins_.lookup(variableOf(pointer));
  const FunctionDecl* function = call->getDirectCallee();
  if (function && analysis::hasName(*function, {"malloc", "calloc", "realloc", "aligned_alloc"}))
    return Origin::allocation;
  const bool givesBuffer = function && analysis::hasName(*function, {"data", "get", "release", "allocate"});
  return givesBuffer || call->getType()->isVoidPointerType() ? Origin::call : Origin::unknown;
}

void ExposureNotes::noteAssignment(const ValueDecl* variable, const Expr* value) {
  if (variable && variable->getType()->isPointerType()) origins_[variable] = value ? originOf(value) : Origin::unknown;
}

// As in an array that is indexed from 1. Only a pointer fresh from an allocation is checked, as others move all the
// time.
void ExposureNotes::noteBias(Stmt*& slot, BinaryOperator& sum) {
  const abi::Key key = keys_.of(sum.getOperatorLoc());
  Expr *left = sum.getLHS(), *right = sum.getRHS();
  if (!right->getType()->isIntegralOrEnumerationType() || sum.isInstantiationDependent()) return;
  if (CastExpr* conversion = asConversionToInteger(left)) {
    // Less than this is a tag, and one less than a power of two is on its way to being aligned.
    const auto constant = right->getIntegerConstantExpr(context_);
    if (!constant || constant->abs().ult(16) || constant->isMask() || !isWorthNoting(*conversion->getSubExpr())) return;
    notes_.around(operand(*conversion, 0), Note::remember, {key});
    notes_.around(slot, Note::exposed, {key, analysis::quietExposure});
    return;
  }
  const Origin origin = left->getType()->isPointerType() ? originOf(left) : Origin::unknown;
  const bool subtracts = sum.getOpcode() == BO_Sub || sum.getOpcode() == BO_SubAssign;
  if (origin == Origin::unknown || (!subtracts && (origin != Origin::allocation || variableOf(left)))) return;
  const std::string text =
      (analysis::biasedExposure + (subtracts && origin == Origin::allocation ? "" : analysis::quietExposure)).str();
  if (!sum.isCompoundAssignmentOp()) {
    notes_.around(operand(sum, 0), Note::remember, {key});
    notes_.around(slot, Note::exposed, {key, text});
  } else if (!left->HasSideEffects(context_) && !right->HasSideEffects(context_)) {
    Stmt* before = ImplicitCastExpr::Create(context_, sum.getType(), CK_LValueToRValue, left, nullptr, VK_PRValue, {});
    notes_.around(before, Note::remember, {key});
    Stmt* after = BinaryOperator::Create(context_, cast<Expr>(before), right, BO_Sub, sum.getType(), VK_PRValue,
                                         OK_Ordinary, sum.getOperatorLoc(), {});
    notes_.around(after, Note::exposed, {key, text});
    notes_.around(operand(sum, 1), Note::mention, {.extras = {cast<Expr>(after)}});
  }
}

void ExposureNotes::noteCast(Stmt*& slot, CastExpr& conversion) {
  if (conversion.getCastKind() == CK_PointerToIntegral)
    noteConversion(operand(conversion, 0), *conversion.getSubExpr(), Note::exposed);
  if (conversion.getCastKind() == CK_LValueToRValueBitCast && conversion.getType()->isIntegerType())
    noteConversion(slot, *conversion.getSubExpr(), Note::exposed);
  if (conversion.getCastKind() == CK_LValueToRValue && readsPointerAsInteger(context_, conversion))
    notes_.around(slot, Note::exposed, {keys_.of(conversion.getExprLoc())});
}

void ExposureNotes::noteCall(Stmt*& slot, CallExpr& call) {
  if (analysis::isBitCast(*call.getDirectCallee()) && call.getType()->isIntegerType())
    noteConversion(slot, *call.getArg(0), Note::exposed);
  if (!analysis::copiesBytes(*call.getDirectCallee()) || call.getNumArgs() < 3) return;
  const Expr* source = analysis::ValueFlows::addressed(withoutCasts(call.getArg(1)));
  const QualType destination = withoutCasts(call.getArg(0))->getType()->getPointeeType();
  if (!source || destination.isNull() || !isWorthNoting(*source)) return;
  // No scan finds an address in fewer bytes than a word.
  const auto size = call.getArg(2)->getIntegerConstantExpr(context_);
  const bool isShort = size && size->ult(abi::wordSize);
  if (isShort || (destination->isArithmeticType() && !analysis::isByte(destination)))
    notes_.around(operand(call, 2), Note::exposedAt,
                  {keys_.of(source->getBeginLoc()), isShort ? StringRef(analysis::biasedExposure) : StringRef()});
}

void ExposureNotes::noteOperator(Stmt*& slot, BinaryOperator& operation) {
  const BinaryOperatorKind kind = operation.getOpcode();
  if (kind == BO_Sub) noteDifference(operation);
  if (operation.isAdditiveOp() || kind == BO_SubAssign) noteBias(slot, operation);
  // In `p = p - n`, the right side has not been seen yet, and needs the old origin.
  const auto* right = dyn_cast<BinaryOperator>(withoutCasts(operation.getRHS()));
  const bool storesDifference = kind == BO_Assign && right && right->getOpcode() == BO_Sub;
  if (operation.isAssignmentOp() && !storesDifference)
    noteAssignment(variableOf(operation.getLHS()), kind == BO_Assign ? operation.getRHS() : nullptr);
}

void ExposureNotes::noteStatement(Stmt*& slot) {
  if (isExempt_) return;
  Stmt& statement = *analysis::unwrapped(slot);
  if (auto* conversion = dyn_cast<CastExpr>(&statement)) {
    noteCast(slot, *conversion);
  } else if (auto* call = dyn_cast<CallExpr>(&statement); call && call->getDirectCallee()) {
    noteCall(slot, *call);
  } else if (auto* operation = dyn_cast<BinaryOperator>(&statement)) {
    noteOperator(slot, *operation);
  } else if (const auto* step = dyn_cast<UnaryOperator>(&statement); step && step->isIncrementOp()) {
    noteAssignment(variableOf(step->getSubExpr()), nullptr);
  } else if (const auto* declaration = dyn_cast<DeclStmt>(&statement)) {
    for (const VarDecl* variable : analysis::variablesOf(*declaration)) noteAssignment(variable, variable->getInit());
  }
}

} // namespace gleaner::emit
