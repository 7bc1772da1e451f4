// The memory outside the heap in which anything may be a pointer: stacks with the registers on them, thread-local
// storage, globals and mappings. Manual blocks are roots too, but the marker finds those in the heap.
#pragma once

#include "roots/mappings.hpp"
#include "roots/stopped_world.hpp"

namespace gleaner::roots {

struct Origin {
  enum class Kind : std::uint8_t { globals, threadLocals, stack, mappings, lifetimes };

  Kind kind;
  pid_t thread = 0;

  bool operator==(const Origin&) const = default;
};
using VisitRoot = FunctionRef<void(Range, Origin)>;

// Needs the mappings' lock.
void forEachRoot(const StoppedWorld& world, const Mappings& mappings, Range heap, VisitRoot visit);

} // namespace gleaner::roots
