// Zeroes the elements that a container drops, as the memory that it keeps is still scanned.
#pragma once

#include <cstdint>

#include "llvm/IR/Function.h"

namespace gleaner::emit {

// For Note::wipe.
void wipeDestroyed(llvm::Function& function, std::uint64_t elementSize);

// For Note::shrinks.
void wipePastCount(llvm::Function& function, std::uint64_t elementSize, llvm::StringRef text);

} // namespace gleaner::emit
