// Notes each place where a pointer becomes a number or may leave its object. If the flows of the whole program show
// that the value is mangled and restored, the runtime makes the object manual there.
#pragma once

#include "analysis/keys.hpp"
#include "emit/note_writer.hpp"

namespace gleaner::emit {

// For one function.
class ExposureNotes {
public:
  ExposureNotes(clang::FunctionDecl& function, analysis::Keys& keys, NoteWriter& notes);

  void noteStatement(clang::Stmt*& slot);

private:
  void noteCast(clang::Stmt*& slot, clang::CastExpr& conversion);
  void noteCall(clang::Stmt*& slot, clang::CallExpr& call);
  void noteOperator(clang::Stmt*& slot, clang::BinaryOperator& operation);
  void noteConversion(clang::Stmt*& slot, const clang::Expr& pointer, analysis::Note kind);
  void noteDifference(clang::BinaryOperator& difference);
  void noteBias(clang::Stmt*& slot, clang::BinaryOperator& sum);
  void noteAssignment(const clang::ValueDecl* variable, const clang::Expr* value);
  bool isWorthNoting(const clang::Expr& pointer) const;

  enum class Origin : std::uint8_t { unknown, call, allocation };
  Origin originOf(const clang::Expr* pointer) const;

  clang::ASTContext& context_;
  analysis::Keys& keys_;
  NoteWriter& notes_;
  bool isExempt_;
  llvm::DenseMap<const clang::ValueDecl*, Origin> origins_; // As of the statements seen so far.
};

} // namespace gleaner::emit
