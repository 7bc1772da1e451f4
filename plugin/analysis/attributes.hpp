// Gleaner's attributes, as they stand in the AST.
#pragma once

#include <cstdint>

#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"

namespace gleaner::analysis {

enum class Attribute : std::uint8_t { noCollect, finalize, conservative, untraced, trace, boehm };

// The attribute on this very entity, or null.
const clang::Attr* attributeOf(const clang::Decl& decl, Attribute attribute);

// The [[gc::trace]] function that this very class declares, or null.
clang::CXXMethodDecl* traceFunctionOf(const clang::RecordDecl& record);

} // namespace gleaner::analysis
