// A ring buffer, or a chain of chunks, that takes one byte at a time may cut a pointer in two. Bytes are stored all the
// time, so the running program follows only the stores whose position both advances and starts again.
#pragma once

#include "clang/AST/Expr.h"
#include "llvm/ADT/DenseSet.h"

namespace gleaner::analysis {

// Whether an assignment copies a byte, which it has not computed, to an element.
bool copiesByte(const clang::BinaryOperator& assignment);

class ByteQueues {
public:
  explicit ByteQueues(clang::FunctionDecl& function);

  bool isInQueue(const clang::Expr& element) const;

private:
  void findAdvance(const clang::Stmt& statement);
  void findRestart(const clang::Stmt& statement);
  void findRestartAfter(const clang::Expr& condition, const clang::Stmt& consequence);
  void findReducedCopy(const clang::VarDecl& variable);
  void restartIfAdvancing(llvm::ArrayRef<const clang::ValueDecl*> terms);

  llvm::DenseSet<const clang::ValueDecl*> advancing_, restarting_;
};

} // namespace gleaner::analysis
