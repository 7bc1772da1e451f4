// What the plugin knows of the standard libraries' insides. A rule that does not match costs precision, not safety,
// except where its comment says otherwise.
#pragma once

#include <cstdint>

#include "clang/AST/Decl.h"

namespace gleaner::analysis {

bool hasName(const clang::NamedDecl& decl, std::initializer_list<llvm::StringRef> names);
bool isInLibrary(const clang::Decl& decl);

// Such a function returns no number that it read from one of the program's objects.
bool isOfTheSystem(const clang::FunctionDecl& function);

// The T that a library's buffer of bytes is known to hold, or a null type.
clang::QualType bufferedType(const clang::RecordDecl& record);

// Whether a type's members are numbers, although it is aligned storage, saved registers or a request to the kernel.
// This rule and the next are needed for safety.
bool isUntypedWords(clang::QualType type);

// Whether the memory that is given to this becomes a stack.
bool isStackArgument(const clang::NamedDecl& fieldOrFunction);

// Whether this is the class with a FieldRole::taggedPointer, whose conversions then need not widen anything else.
bool keepsTaggedPointer(const clang::DeclContext& scope);

enum class FieldRole : std::uint8_t { asDeclared, text, taggedPointer, alignedStorage, count };
FieldRole roleOf(const clang::FieldDecl& field);

// The T if `function` is where std::allocator<T> calls operator new, or a null type.
clang::QualType allocatorElement(const clang::FunctionDecl& function);

// Whether this is what std::allocator calls instead in libc++ 19.
bool isUntypedAllocate(const clang::FunctionDecl& function);

// Whether a type is private to the standard library, as a container's node is.
bool isLibraryInternal(const clang::RecordDecl& record);

bool isStringMember(const clang::FunctionDecl& function);

// Its casts are of the program's own memory.
bool castsForCaller(const clang::ValueDecl& function);

// A built-in function that stands for instructions, not for a function of the library.
bool isIntrinsic(const clang::FunctionDecl& function);

// Its arithmetic is on the program's own numbers, as in std::plus.
bool computesForCaller(const clang::FunctionDecl& function);

// Functions that are followed at each call, as one set of flows for all their callers would join them all.
bool passesArgumentOn(const clang::FunctionDecl& function);
bool takesAddress(const clang::FunctionDecl& function);
bool isBitCast(const clang::FunctionDecl& function);
bool copiesBytes(const clang::FunctionDecl& function);

// The T if this is where a container of T destroys elements and keeps their memory, or a null type.
clang::QualType droppedElement(const clang::FunctionDecl& function);

// The count of an inplace_vector, whose elements lie at its start, or null for any other class.
const clang::FieldDecl* inplaceCountOf(const clang::RecordDecl& record);

// For a function that may give a deque of bytes a new map: the size of its blocks. Otherwise 0.
std::size_t bytesInBlockMappedBy(const clang::FunctionDecl& function);

// Whether the library allocates this type one at a time, so that nothing points past its end.
bool isNode(clang::QualType type);

} // namespace gleaner::analysis
