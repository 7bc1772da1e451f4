// Builds the IR's side of gleaner/abi/entry_points.hpp.
#pragma once

#include "gleaner/abi/descriptor.hpp"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace gleaner::emit {

// The module's abi::Site for a descriptor. The linker keeps one for each executable or shared library.
llvm::GlobalVariable* siteFor(llvm::Module& module, llvm::StringRef descriptor);

llvm::GlobalVariable* exposureFor(llvm::Module& module, abi::Key key);

// The runtime's function `symbol`, with the types of these arguments.
llvm::FunctionCallee runtimeFunction(llvm::Module& module, llvm::StringRef symbol, llvm::Type* result,
                                     llvm::ArrayRef<llvm::Value*> arguments);

// Replaces a call, or an invoke, by one of the same kind to the runtime's function `symbol`.
llvm::CallBase* callRuntimeInstead(llvm::CallBase& call, llvm::StringRef symbol,
                                   llvm::ArrayRef<llvm::Value*> arguments);

llvm::SmallVector<llvm::CallBase*> callsTo(llvm::Function& function);

} // namespace gleaner::emit
