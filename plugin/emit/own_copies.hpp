// The linker keeps one copy of each inline function and template, which is wrong where the copies differ.
#pragma once

#include "emit/runtime_calls.hpp"
#include "llvm/ADT/SetVector.h"

namespace gleaner::emit {

// Calls `separate` for each such function that is among `differing` or calls one of them, unless its address matters.
inline void keepCopiesApart(llvm::SetVector<llvm::Function*> differing,
                            llvm::function_ref<void(llvm::Function&)> separate) {
  for (std::size_t index = 0; index < differing.size(); ++index) {
    llvm::Function& function = *differing[index];
    const bool isShared =
        function.hasLinkOnceLinkage() && (function.hasGlobalUnnamedAddr() || !function.hasAddressTaken());
    if (isShared) separate(function);
    if (isShared || function.hasLocalLinkage() || function.isDeclaration())
      for (llvm::CallBase* call : callsTo(function)) differing.insert(call->getFunction());
  }
}

} // namespace gleaner::emit
