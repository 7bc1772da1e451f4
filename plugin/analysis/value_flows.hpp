// Follows an expression back to the places that its value comes from.
#pragma once

#include "analysis/atomic_updates.hpp"
#include "analysis/places.hpp"
#include "clang/AST/Expr.h"
#include "llvm/ADT/DenseSet.h"

namespace gleaner::analysis {

class ValueFlows {
public:
  using Kind = model::FlowGraph::Kind;

  ValueFlows(clang::ASTContext& context, Places& places, model::FlowGraph& graph)
      : context_(context), places_(places), graph_(graph) {}

  // `to` gets the expression's value.
  void flow(Place to, const clang::Expr* from);
  void flowOfOperator(Place to, const clang::BinaryOperator& operation);
  void flowOfUpdate(const clang::Expr& expression, const AtomicUpdate& update);

  // `to` gets each wide number among the arguments, and each that one points to.
  void flowOfArguments(Kind kind, Place to, const clang::CallExpr& call);
  bool pointsToWideNumber(const clang::Expr* pointer) const {
    return pointer->getType()->isPointerType() && isWideNumber(context_, pointer->getType()->getPointeeType());
  }

  // `to` is a number or an untyped pointer that points where `pointer` does.
  void flowOfAddress(Place to, const clang::Expr* pointer);

  // The same for the address of a byte.
  void flowOfReference(Place to, const clang::Expr* byte);

  // `to` gets the bytes of an object of any type.
  void flowOfBits(Place to, const clang::Expr* source);

  // `to` gets what the exposures around the expression convert.
  void flowOfExposure(Kind kind, Place to, const clang::Expr* noted);

  // The same as flow for initialising something of this type, which may be a reference.
  void bind(Place to, clang::QualType type, const clang::Expr* from);

  void join(Place first, Place second) {
    graph_.add(Kind::copy, first, second);
    graph_.add(Kind::copy, second, first);
  }

  // A new place with the expression's value.
  Place valueOf(const clang::Expr* expression);

  // The place that an lvalue names.
  Place placeOf(const clang::Expr* lvalue);

  // The place of the scalar that a pointer visibly points to, or else of all elements of its type.
  Place pointee(const clang::Expr* pointer);

  // The lvalue if the expression takes its address, or null.
  static const clang::Expr* addressed(const clang::Expr* pointer);

  // A pointer to a function that does not name one, and so may be the address of an object.
  static bool isStoredFunction(const clang::Expr* pointer);

  // Whether pointee() has dealt with this address or cast, so that it goes nowhere else.
  bool isSpent(const clang::Expr* pointer) const { return spent_.contains(pointer); }

  // Something that is no wide number is used as one.
  bool isSeenAsWord(clang::QualType actual, clang::QualType seenAs) const {
    return !isWideNumber(context_, actual) && !seenAs.isNull() && isWideNumber(context_, seenAs);
  }

  Callee calleeOf(const clang::CallExpr& call);

  // The place of what va_arg reads from a va_list.
  Place argumentsIn(const clang::Expr* list);

private:
  void flow(Kind kind, Place to, const clang::Expr* from, abi::Key check = 0);
  void flowOfCast(Place to, const clang::CastExpr& conversion);
  void flowOfParts(Place to, const clang::Expr& whole);
  void flowOfCall(Place to, const clang::CallExpr& call);

  // The rest is in arithmetic_flows.cpp.
  struct Operand {
    const clang::Expr* value;
    abi::Key check; // 0 if the operation has no note.
    std::optional<std::int64_t> constant;
  };
  void flow(Kind kind, Place to, const Operand& from) {
    if (!from.constant) flow(kind, to, from.value, from.check);
  }
  void flowOfOperator(Place to, const clang::UnaryOperator& operation);
  void flowOfIntegers(Place to, clang::BinaryOperatorKind kind, const Operand& left, const Operand& right);
  void flowOfMask(Place to, const Operand& left, const Operand& right);
  void flowOfBias(Place to, const Operand& value, std::int64_t bias);
  void flowOfDifference(Place to, const Operand& left, const Operand& right);
  void flowOfScaling(Place to, clang::BinaryOperatorKind operation, const Operand& left, const Operand& right);
  static const clang::Expr* unchangedBy(clang::BinaryOperatorKind operation, const Operand& left, const Operand& right);
  bool isOneLess(const clang::Expr* operand) const;
  bool isAligning(const clang::Expr* mask) const;
  bool isLowTag(const clang::Expr* operand) const;
  std::optional<std::int64_t> constantOf(const clang::Expr* expression) const;

  clang::ASTContext& context_;
  Places& places_;
  model::FlowGraph& graph_;
  llvm::DenseSet<const clang::Expr*> spent_;
};

} // namespace gleaner::analysis
