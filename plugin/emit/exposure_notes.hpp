// Notes each place where a pointer becomes a number or may leave its object. If the flows of the whole program show
// that the value is mangled and restored, the runtime makes the object manual there.
#pragma once

#include <optional>

#include "analysis/byte_queues.hpp"
#include "analysis/split_pointers.hpp"
#include "emit/arithmetic_notes.hpp"

namespace gleaner::emit {

// For one function.
class ExposureNotes {
public:
  ExposureNotes(clang::FunctionDecl& function, analysis::Keys& keys, NoteWriter& notes);

  void noteStatement(clang::Stmt*& slot);

private:
  void noteAssignment(clang::BinaryOperator& assignment);
  void noteResumedCopy(clang::CallExpr& call);
  void noteKeptInField(const clang::Expr* value);
  void noteCast(clang::Stmt*& slot, clang::CastExpr& conversion);
  void noteCall(clang::Stmt*& slot, clang::CallExpr& call);
  void noteConversion(clang::Stmt*& slot, const clang::Expr& pointer, llvm::StringRef text = {});
  void noteBits(clang::Stmt*& slot, const clang::Expr& source);
  void noteDifference(clang::BinaryOperator& difference);
  bool isWorthNoting(const clang::Expr& pointer) const;

  clang::FunctionDecl& function_;
  clang::ASTContext& context_;
  analysis::Keys& keys_;
  NoteWriter& notes_;
  llvm::DenseSet<const clang::Expr*> keptInField_, takenAsInt_;
  std::optional<analysis::PiecewiseCopies> copies_; // From its first memcpy on.
  std::optional<analysis::ByteQueues> queues_;      // From its first copy of a byte on.
  std::optional<ArithmeticNotes> arithmetic_;       // Unless the function is exempt.
};

} // namespace gleaner::emit
