// How much memory each type keeps alive.
#pragma once

#include "heap/graph.hpp"

namespace gleaner::command::heap {

// By name: the bytes that only one object of that name leads to, with that object's own. What lies behind several of
// them in a row, as in a list, counts once.
std::vector<std::uint64_t> retainedByName(const Graph& graph);

} // namespace gleaner::command::heap
