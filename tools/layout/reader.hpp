// Runs the plugin on a translation unit, without generating code, and keeps what it finds.
#pragma once

#include <optional>

#include "findings.hpp"
#include "clang/Tooling/CompilationDatabase.h"

namespace gleaner::layout {

// `headers` is the folder of Gleaner's. If the unit does not compile, Clang has said why. Units may be read at once.
std::optional<Unit> readUnit(clang::tooling::CompileCommand command, const std::string& headers);

} // namespace gleaner::layout
