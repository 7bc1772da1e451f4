// Lists a type's fields, and words what may be said of each. Which are scanned is not decided here.
#pragma once

#include "analysis/keys.hpp"
#include "findings.hpp"
#include "model/layout.hpp"

namespace gleaner::layout {

AllocatedType describe(const clang::ASTContext& context, analysis::Keys& keys, clang::QualType type,
                       const model::Layout& layout);

// The characters of a basic_string, which the IR pass allocates apart from all other arrays.
AllocatedType describeText(const clang::ASTContext& context, clang::QualType character);

// A block of which the plugin knows only the size.
AllocatedType describeUntyped();

} // namespace gleaner::layout
