// A typed allocator is a copy of one of the global operators new, with a descriptor in its symbol name. It carries a
// type from the AST to the IR with no side table, so precompiled headers and -save-temps need nothing more.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace gleaner::emit {

inline constexpr llvm::StringLiteral typedAllocatorPrefix = "gleaner.new ";

} // namespace gleaner::emit
