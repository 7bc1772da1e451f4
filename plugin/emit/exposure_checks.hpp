// The code that asks the runtime to make an object manual, if the whole program's flows show that it is being hidden.
#pragma once

#include "analysis/notes.hpp"
#include "emit/start_up.hpp"
#include "llvm/IR/IRBuilder.h"

namespace gleaner::emit {

inline bool isNote(const llvm::Value* callee) { return callee && callee->getName().starts_with(analysis::notePrefix); }

// Nothing is hidden if `other`, which may be null, points into the same block.
llvm::CallInst* checkExposure(llvm::IRBuilder<>& builder, abi::Key key, llvm::Value* object, llvm::Value* other);

// The attribute of a check whose `other` is the object's pointer, moved.
inline constexpr llvm::StringLiteral checksMove = "gleaner.checks-move";

// For an operand or an offset. Returns whether the unit's flows wanted a check.
bool checkArithmetic(llvm::CallInst& note, analysis::Note kind, abi::Key key, const StartUp& startUp);

// What is built from here on runs only if the condition holds, which is rare.
void continueIf(llvm::IRBuilder<>& builder, llvm::Value* condition);

llvm::Value* mayBeInHeap(llvm::IRBuilder<>& builder, llvm::Value* word);

// Calls a function of the runtime that preserves the registers, and changes no memory of the program's.
llvm::CallInst* callUnseen(llvm::IRBuilder<>& builder, llvm::StringRef symbol, llvm::ArrayRef<llvm::Value*> arguments);

} // namespace gleaner::emit
