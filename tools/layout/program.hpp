// Joins the units of a program, as the runtime does when it loads them, and gives each field its verdict.
#pragma once

#include "findings.hpp"

namespace gleaner::layout {

// Each type once, in order of name.
std::vector<AllocatedType> judge(std::vector<Unit> units);

} // namespace gleaner::layout
