// The inline path of allocation, as abi::Lane describes it.
#pragma once

#include "llvm/IR/InstrTypes.h"

namespace gleaner::emit {

// Replaces a call that allocates one small element. Returns false, with nothing changed, for any other call.
bool tryInlineBump(llvm::CallBase& call, llvm::StringRef descriptorText);

} // namespace gleaner::emit
