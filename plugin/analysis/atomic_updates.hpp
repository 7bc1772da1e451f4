// Atomic arithmetic on a word, in each of its spellings.
#pragma once

#include <optional>

#include "clang/AST/Expr.h"

namespace gleaner::analysis {

struct AtomicUpdate {
  const clang::Expr* pointer;
  clang::Stmt*& operand;
  clang::BinaryOperatorKind kind;
};

// Leaves out `and` and `or`, which set and clear tags.
std::optional<AtomicUpdate> atomicUpdateAt(const clang::ASTContext& context, const clang::Stmt& statement);

// The pointer to the word on which a statement does an atomic AND, or null.
const clang::Expr* atomicallyMaskedAt(const clang::Stmt& statement);

} // namespace gleaner::analysis
