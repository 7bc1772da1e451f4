// What the plugin knows of the standard libraries' insides. A rule that does not match costs precision, not safety,
// except where its comment says otherwise.
#pragma once

#include <cstdint>

#include "clang/AST/Decl.h"

namespace gleaner::analysis {

// The T that a library's buffer of bytes is known to hold, or a null type.
clang::QualType bufferedType(const clang::RecordDecl& record);

// Whether a type exists only to be aligned storage, although its members are numbers.
bool isAlignmentFiller(clang::QualType type);

enum class FieldRole : std::uint8_t { asDeclared, text, taggedPointer };
FieldRole roleOf(const clang::FieldDecl& field);

// The T if `function` is where std::allocator<T> calls operator new, or a null type.
clang::QualType allocatorElement(const clang::FunctionDecl& function);

// Whether a type is private to the standard library, as a container's node is.
bool isLibraryInternal(clang::QualType type);

// Whether the library allocates this type one at a time, so that nothing points past its end.
bool isNode(clang::QualType type);

} // namespace gleaner::analysis
