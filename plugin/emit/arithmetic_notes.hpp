// Notes the arithmetic that may mangle an address, or move a pointer out of its object. Few of these notes become
// checks: the unit's flows decide which.
#pragma once

#include "analysis/keys.hpp"
#include "emit/note_writer.hpp"
#include "llvm/ADT/DenseSet.h"

namespace gleaner::emit {

// For one function.
class ArithmeticNotes {
public:
  ArithmeticNotes(clang::FunctionDecl& function, analysis::Keys& keys, NoteWriter& notes);

  void noteStatement(clang::Stmt*& slot);

private:
  enum class Origin : std::uint8_t { unknown, call, allocation };

  void noteCopy(const clang::ValueDecl* target, const clang::Expr* value);
  void noteIntegers(clang::BinaryOperator& operation);
  void noteInteger(clang::UnaryOperator& operation);
  void noteOffset(clang::Expr& move, bool subtracts);
  void noteStep(clang::Stmt*& slot, clang::UnaryOperator& step);
  bool mayBeAddress(const clang::Expr* operand) const;
  Origin originOf(const clang::Expr* pointer) const;

  const clang::FunctionDecl& function_;
  clang::ASTContext& context_;
  analysis::Keys& keys_;
  NoteWriter& notes_;
  // As of the statements seen so far.
  llvm::DenseMap<const clang::ValueDecl*, Origin> origins_;
  llvm::DenseSet<const clang::Stmt*> moves_, masked_;
};

} // namespace gleaner::emit
