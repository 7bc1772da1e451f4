// What differs between Clang 19 and 22.
#pragma once

#include "clang/AST/Decl.h"
#include "clang/AST/NestedNameSpecifier.h"
#include "clang/AST/TypeLoc.h"
#include "llvm/Config/llvm-config.h"

namespace gleaner::analysis {

#if LLVM_VERSION_MAJOR >= 22

inline unsigned bitWidthOf(const clang::FieldDecl& field) { return field.getBitWidthValue(); }

// The A in A::B, or a null location.
inline clang::TypeLoc scopeOf(clang::TypeLoc type) { return type.getPrefix().getAsTypeLoc(); }

#else

inline unsigned bitWidthOf(const clang::FieldDecl& field) { return field.getBitWidthValue(field.getASTContext()); }

inline clang::TypeLoc scopeOf(clang::TypeLoc type) {
  const auto qualified = type.getAs<clang::ElaboratedTypeLoc>();
  return qualified && qualified.getQualifierLoc() ? qualified.getQualifierLoc().getTypeLoc() : clang::TypeLoc();
}

#endif

} // namespace gleaner::analysis
