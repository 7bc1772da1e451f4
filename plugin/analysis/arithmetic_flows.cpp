// What each operator does to an address among its operands.
#include <bit>

#include "analysis/notes.hpp"
#include "analysis/statements.hpp"
#include "analysis/value_flows.hpp"
#include "gleaner/abi/entry_points.hpp"

namespace gleaner::analysis {

using namespace clang;

namespace {

const BinaryOperator* asOperator(const Expr* expression, std::initializer_list<BinaryOperatorKind> kinds) {
  const auto* operation = dyn_cast<BinaryOperator>(withoutConversions(expression));
  return operation && llvm::is_contained(kinds, operation->getOpcode()) ? operation : nullptr;
}

bool isSameValue(const ASTContext& context, const Expr& first, const Expr& second) {
  llvm::FoldingSetNodeID one, other;
  first.Profile(one, context, true);
  second.Profile(other, context, true);
  return one == other;
}

bool hasTopBits(std::uint64_t constant) { return constant >> abi::addressBits != 0; }

// An address may be put together from parts that leave its tag out.
bool movesHalf(BinaryOperatorKind scaling, std::optional<std::int64_t> amount) {
  return scaling != BO_Div && amount >= (scaling == BO_Mul ? 1 << 16 : 16);
}

abi::Key checkOf(const Expr* lastOperand, Side side) {
  const CallExpr* note = findNote(lastOperand, Note::operand);
  return note ? keyOfOperand(numberOf(*note), side) : 0;
}

} // namespace

std::optional<std::int64_t> ValueFlows::constantOf(const Expr* expression) const {
  expression = cast<Expr>(unwrapped(const_cast<Expr*>(expression)));
  Expr::EvalResult result;
  if (expression->isValueDependent() || !expression->EvaluateAsInt(result, context_)) return {};
  return result.Val.getInt().extOrTrunc(64).getZExtValue();
}

bool ValueFlows::isOneLess(const Expr* operand) const {
  const BinaryOperator* difference = asOperator(operand, {BO_Sub});
  return difference && constantOf(difference->getRHS()) == 1;
}

// As `-size` and `~(size - 1)` are.
bool ValueFlows::isAligning(const Expr* mask) const {
  const auto* inverse = dyn_cast<UnaryOperator>(withoutConversions(mask));
  return inverse &&
         (inverse->getOpcode() == UO_Minus || (inverse->getOpcode() == UO_Not && isOneLess(inverse->getSubExpr())));
}

// A small mask keeps too little to matter, unless a shift brings each byte to it in turn.
void ValueFlows::flowOfMask(Place to, const Operand& left, const Operand& right) {
  if (const std::optional<std::uint64_t> mask = right.constant) {
    if (*mask > UINT32_MAX && hasTopBits(~*mask)) graph_.addUntagging(to);
    if (*mask > UINT32_MAX) return flow(Kind::copy, to, left.value, touchesOnlyTags(~*right.constant) ? 0 : left.check);
    if (*mask > UINT16_MAX || asOperator(left.value, {BO_Shl, BO_Shr})) flow(Kind::narrowing, to, left);
  } else if (isOneLess(left.value) || isOneLess(right.value)) {
    flow(Kind::mask, to, isOneLess(left.value) ? right : left);
  } else {
    if (!isAligning(right.value)) graph_.addUntagging(to);
    flow(Kind::copy, to, left);
    flow(to, right.value);
  }
}

// Adding less than 16 is a tag, and one less than a power of two is on its way to aligning the address.
void ValueFlows::flowOfBias(Place to, const Operand& value, std::int64_t bias) {
  const std::uint64_t size = bias < 0 ? 0 - static_cast<std::uint64_t>(bias) : bias;
  const bool isHarmless = (size >= 16 && touchesOnlyTags(static_cast<std::int64_t>(size))) ||
                          (bias >= 0 && (size < 16 || (size < INT32_MAX && std::has_single_bit(size + 1))));
  if (hasTopBits(size)) graph_.addUntagging(to);
  if (isHarmless) return flow(to, value.value);
  // Few counters take such steps, so a check costs little.
  if (size >= 4096 && value.check && to.kind == Place::Kind::field) graph_.addLikelyAddress(to);
  flow(Kind::addition, to, value);
  if (size > INT32_MAX) flow(Kind::shift, to, value);
}

void ValueFlows::flowOfDifference(Place to, const Operand& left, const Operand& right) {
  if (left.constant) return flow(Kind::shift, to, right);
  if (const auto* base = dyn_cast<CastExpr>(unwrapped(const_cast<Expr*>(right.value->IgnoreParens())));
      base && findNote(left.value, Note::remember))
    flowOfExposure(Kind::difference, to, base->getSubExpr());
  flow(Kind::difference, to, left);
  if (right.check) flow(Kind::subtrahend, to, right);
}

// The operand that a step leaves as it is, or null. A product with a truth value selects.
const Expr* ValueFlows::unchangedBy(BinaryOperatorKind operation, const Operand& left, const Operand& right) {
  const auto selects = [&](const Operand& operand) {
    return operation == BO_Mul && withoutConversions(operand.value)->isKnownToHaveBooleanValue();
  };
  if (right.constant == (BinaryOperator::isShiftOp(operation) ? 0 : 1) || selects(right)) return left.value;
  return selects(left) ? right.value : nullptr;
}

void ValueFlows::flowOfScaling(Place to, BinaryOperatorKind operation, const Operand& left, const Operand& right) {
  // A step and its inverse in one expression only clear bits.
  const BinaryOperatorKind inverse = operation == BO_Shl ? BO_Shr : operation == BO_Shr ? BO_Shl : BO_Div;
  if (const BinaryOperator* earlier = asOperator(left.value, {inverse}); earlier && operation != BO_Div) {
    const Expr *first = withoutConversions(earlier->getRHS()), *second = withoutConversions(right.value);
    if (right.constant ? constantOf(earlier->getRHS()) == right.constant : isSameValue(context_, *first, *second)) {
      if (operation == BO_Shr) graph_.addUntagging(to);
      return flow(to, earlier->getLHS());
    }
  }
  const std::optional<std::uint64_t> amount = right.constant;
  if (const Expr* same = unchangedBy(operation, left, right)) return flow(to, same);
  std::uint64_t bits = amount && std::has_single_bit(*amount) ? std::countr_zero(*amount) : 0;
  if (BinaryOperator::isShiftOp(operation)) bits = amount.value_or(32);
  // Each half of a pair of words is a word.
  const bool isOfPair = context_.getTypeSize(left.value->getType()) > 64;
  if (isOfPair && bits == 64) return flow(to, left.value);
  // A shift by 47 or more moves nothing but a tag.
  if (bits < 47 || isOfPair) flow(bits <= 8 ? Kind::scaling : Kind::shift, to, left);
  if (operation == BO_Mul) flow(Kind::scaling, to, right);
  if (BinaryOperator::isShiftOp(operation) && !amount) flow(Kind::mask, to, left.value); // It may be by 0.
}

// Whether an operand can only change the low bits, where tags are.
bool ValueFlows::isLowTag(const Expr* operand) const {
  const BinaryOperator* masked = asOperator(operand, {BO_And});
  return context_.getTypeSize(withoutConversions(operand)->getType()) <= 8 ||
         (masked && touchesOnlyTags(constantOf(masked->getRHS()).value_or(-1)));
}

void ValueFlows::flowOfOperator(Place to, const UnaryOperator& operation) {
  const Expr* operand = operation.getSubExpr();
  if (operation.getOpcode() == UO_Not) flow(Kind::shift, to, operand, checkOf(operand, Side::left));
  if (operation.getOpcode() == UO_Minus) flow(Kind::shift, to, operand, checkOf(operand, Side::right));
}

void ValueFlows::flowOfOperator(Place to, const BinaryOperator& operation) {
  const BinaryOperatorKind kind = arithmeticOf(operation);
  const Expr *first = operation.getLHS(), *second = operation.getRHS();
  if (operation.getType()->isPointerType()) return flow(to, first->getType()->isPointerType() ? first : second);
  if (kind == BO_Sub && second->getType()->isPointerType()) return flowOfExposure(Kind::difference, to, second);
  if (!to || operation.isComparisonOp() || operation.isLogicalOp()) return;
  if (!operation.getType()->isIntegralOrEnumerationType()) {
    // Two numbers that vary are no address and its scale.
    if (operation.getType()->isVectorType() || isa<FloatingLiteral, IntegerLiteral>(withoutConversions(second)))
      flow(to, first);
    if (!operation.getType()->isVectorType()) return;
    graph_.addUntagging(to);
    return flow(to, second);
  }
  Operand left{first, checkOf(second, Side::left), constantOf(first)};
  Operand right{second, checkOf(second, Side::right), constantOf(second)};
  if (left.constant && llvm::is_contained({BO_And, BO_Or, BO_Xor, BO_Add, BO_Mul}, kind)) std::swap(left, right);
  flowOfIntegers(to, kind, left, right);
}

// The expression stands for the old value.
void ValueFlows::flowOfUpdate(const Expr& expression, const AtomicUpdate& update) {
  const auto* operand = cast<Expr>(update.operand);
  flowOfIntegers(pointee(update.pointer), update.kind, {&expression, checkOf(operand, Side::left), {}},
                 {operand, checkOf(operand, Side::right), constantOf(operand)});
}

void ValueFlows::flowOfIntegers(Place to, BinaryOperatorKind kind, const Operand& left, const Operand& right) {
  const auto flowOfBoth = [&](Kind how) {
    flow(how, to, left);
    flow(how, to, right);
  };
  switch (kind) {
  case BO_And:
    return flowOfMask(to, left, right);
  case BO_Or:
    if (right.constant) return flow(Kind::copy, to, left.value, touchesOnlyTags(*right.constant) ? 0 : left.check);
    return flowOfBoth(Kind::sum);
  case BO_Add:
    return right.constant ? flowOfBias(to, left, *right.constant) : flowOfBoth(Kind::addition);
  case BO_Sub:
    return right.constant
               ? flowOfBias(to, left, static_cast<std::int64_t>(0 - static_cast<std::uint64_t>(*right.constant)))
               : flowOfDifference(to, left, right);
  case BO_Xor:
    if (hasTopBits(right.constant.value_or(0))) graph_.addUntagging(to);
    if (touchesOnlyTags(right.constant.value_or(-1)) || (!right.constant && isLowTag(right.value)))
      return flow(to, left.value);
    // Such a key is no tag, whatever a check sees.
    if (right.constant) flow(Kind::exclusiveOr, to, left.value);
    return flowOfBoth(Kind::exclusiveOr);
  case BO_Rem:
    return flow(Kind::mask, right.constant.value_or(INT64_MAX) > UINT32_MAX ? to : Place(), left);
  case BO_Shl:
  case BO_Shr:
  case BO_Mul:
  case BO_Div:
    if (movesHalf(kind, right.constant)) graph_.addUntagging(to);
    return flowOfScaling(to, kind, left, right);
  default:
    return;
  }
}

} // namespace gleaner::analysis
