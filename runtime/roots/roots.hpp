// The memory outside the heap in which anything may be a pointer: stacks with the registers on them, thread-local
// storage, globals and mappings. Manual blocks are roots too, but the marker finds those in the heap.
#pragma once

#include "roots/mappings.hpp"
#include "roots/stopped_world.hpp"

namespace gleaner::roots {

// Needs the mappings' lock.
void forEachRoot(const StoppedWorld& world, const Mappings& mappings, Range heap, FunctionRef<void(Range)> visit);

} // namespace gleaner::roots
