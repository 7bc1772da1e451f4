// Recognises, in the IR, the functions whose calls allocate collected memory.
#pragma once

#include <optional>

#include "llvm/IR/Function.h"

namespace gleaner::emit {

// A typed allocator, or a global operator new that the AST left alone: raw calls and coroutine frames.
struct Allocator {
  llvm::StringRef descriptor; // Empty if the type is unknown.
  bool arrayOperator, aligned, nothrow, malloc, boehm;

  static std::optional<Allocator> recognise(const llvm::Function& function);
};

} // namespace gleaner::emit
