// Ways to take a pointer apart with no conversion: through a local union or array, by a cast of its address, and by
// copying it in pieces.
#pragma once

#include "clang/AST/Expr.h"
#include "llvm/ADT/DenseSet.h"

namespace gleaner::analysis {

// A part of a word that is more than a byte. A program that copies bytes keeps them together.
bool isHalf(const clang::ASTContext& context, clang::QualType type);

// Whether it is a local union of a pointer and such parts.
bool splitsPointer(const clang::VarDecl& variable);

// The union of that kind that an lvalue is in, or null.
const clang::VarDecl* splittingUnionOf(const clang::Expr* lvalue);

// The list that initialises such a union, or null.
clang::InitListExpr* splittingListOf(clang::VarDecl& variable);

// The `p` in `(unsigned*)&p`, or null.
const clang::Expr* pointerSplitBy(const clang::ASTContext& context, const clang::CastExpr& conversion);

// Whether an argument of memcpy is a local array of such parts, which is there to be taken apart or filled.
bool isLocalHalves(const clang::ASTContext& context, const clang::Expr* argument);

// A ring buffer, or a queue of chunks, copies what fits and then goes on from there.
class PiecewiseCopies {
public:
  explicit PiecewiseCopies(clang::FunctionDecl& function);

  // Whether the source of a memcpy depends on the size of one.
  bool resumes(const clang::Expr& source) const;

private:
  llvm::DenseSet<const clang::ValueDecl*> sizes_; // With the variables that they are added to.
};

} // namespace gleaner::analysis
