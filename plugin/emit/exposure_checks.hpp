// The code that asks the runtime to make an object manual, if the whole program's flows show that it is being hidden.
#pragma once

#include "analysis/notes.hpp"
#include "emit/start_up.hpp"
#include "llvm/IR/IRBuilder.h"

namespace gleaner::emit {

inline bool isNote(const llvm::Value* callee) { return callee && callee->getName().starts_with(analysis::notePrefix); }

// Nothing is hidden if `other`, which may be null, points into the same block.
void checkExposure(llvm::IRBuilder<>& builder, abi::Key key, llvm::Value* object, llvm::Value* other);

// For an operand or an offset. Returns whether the unit's flows wanted a check.
bool checkArithmetic(llvm::CallInst& note, analysis::Note kind, abi::Key key, const StartUp& startUp);

// Adds the code that abi::ByteStream describes, after the store of a note's value.
void followQueuedByte(llvm::CallInst& note, abi::Key key);

} // namespace gleaner::emit
