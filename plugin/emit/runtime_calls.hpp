// Builds the IR's side of gleaner/abi/entry_points.hpp.
#pragma once

#include "gleaner/abi/descriptor.hpp"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace gleaner::emit {

// The module's abi::Site for a descriptor. The linker keeps one for each executable or shared library.
llvm::GlobalVariable* siteFor(llvm::Module& module, llvm::StringRef descriptor);

llvm::GlobalVariable* exposureFor(llvm::Module& module, abi::Key key);

// Calls the runtime's function `symbol`, which does not throw. Its result is void, unless a type is given.
llvm::CallInst* callRuntime(llvm::IRBuilderBase& builder, llvm::StringRef symbol,
                            llvm::ArrayRef<llvm::Value*> arguments, llvm::Type* result = nullptr);

// Replaces a call, or an invoke, by one of the same kind to the runtime's function `symbol`.
llvm::CallBase* callRuntimeInstead(llvm::CallBase& call, llvm::StringRef symbol,
                                   llvm::ArrayRef<llvm::Value*> arguments);

llvm::SmallVector<llvm::CallBase*> callsTo(llvm::Function& function);

} // namespace gleaner::emit
