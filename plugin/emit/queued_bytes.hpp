// The inline path for the bytes of a queue, as abi::ByteStream describes it.
#pragma once

#include "gleaner/abi/descriptor.hpp"
#include "llvm/IR/Instructions.h"

namespace gleaner::emit {

// Adds it after the store of a note's value.
void followQueuedByte(llvm::CallInst& note, abi::Key key);

} // namespace gleaner::emit
