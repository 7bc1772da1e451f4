// The end of a descriptor, which only people and the heap's tools read.
#pragma once

#include <string>

#include "clang/AST/ASTContext.h"

namespace gleaner::analysis {

// The type's name and those of its fields, as abi/descriptor.hpp gives their form.
std::string namesOf(const clang::ASTContext& context, clang::QualType type);

} // namespace gleaner::analysis
