// Writes the result, for people or for scripts.
#pragma once

#include "findings.hpp"
#include "llvm/Support/raw_ostream.h"

namespace gleaner::layout {

void writeText(llvm::raw_ostream& out, const std::vector<AllocatedType>& types);
void writeJson(llvm::raw_ostream& out, const std::vector<AllocatedType>& types);

} // namespace gleaner::layout
