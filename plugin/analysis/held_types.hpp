// The types that a record holds by value.
#pragma once

#include <cstdint>

#include "clang/AST/Decl.h"

namespace gleaner::analysis {

struct HeldType {
  enum class As : std::uint8_t { base, member, capture, storage };

  As as;
  clang::QualType type; // Without array bounds or _Atomic.
  clang::SourceLocation location;
  const clang::FieldDecl* field; // Null for a base.
};

// Bases, members, captures, and the template arguments for which a member reserves sizeof(T) bytes.
llvm::SmallVector<HeldType> heldTypes(const clang::RecordDecl& record);

} // namespace gleaner::analysis
