// A ring buffer, or a chain of chunks, that takes one byte at a time may cut a pointer in two. Bytes are stored all the
// time, so the running program follows only the stores whose position both advances and starts again.
#pragma once

#include "clang/AST/Expr.h"
#include "llvm/ADT/DenseSet.h"

namespace gleaner::analysis {

// Whether an assignment copies a byte, which it has not computed, to an element.
bool copiesByte(const clang::BinaryOperator& assignment);

// What one function does with its variables.
class ByteQueues {
public:
  explicit ByteQueues(clang::FunctionDecl& function);

  bool isInQueue(const clang::Expr& element) const;

private:
  using Variables = llvm::SmallVector<const clang::ValueDecl*>;

  struct Reset {
    const clang::ValueDecl* target;
    Variables tested;
  };

  void visit(const clang::Stmt& statement);
  void visitOperator(const clang::BinaryOperator& operation);
  void visitDefinition(const clang::ValueDecl* target, const clang::Expr* value);
  void visitBranch(const clang::Expr& condition, const clang::Stmt* branch);

  llvm::DenseMap<const clang::ValueDecl*, Variables> sources_;
  llvm::DenseSet<const clang::ValueDecl*> advancing_, wrapping_;
  std::vector<Reset> resets_;
};

} // namespace gleaner::analysis
