// Gleaner's attributes, as they stand in the AST.
#pragma once

#include "clang/AST/Attr.h"

namespace gleaner::analysis {

// The [[gc::no_collect]] on this very declaration, or null.
const clang::Attr* noCollectAttribute(const clang::Decl& decl);

} // namespace gleaner::analysis
