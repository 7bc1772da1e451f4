// The memory outside the heap in which any word may be a pointer: stacks with the registers on them, thread-local
// storage, and globals. Manual blocks are roots too, but the marker finds those in the heap.
#pragma once

#include "roots/stopped_world.hpp"

namespace gleaner::roots {

void forEachRoot(const StoppedWorld& world, Range heap, FunctionRef<void(Range)> visit);

} // namespace gleaner::roots
