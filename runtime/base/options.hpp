// The settings that come from the environment. docs/reference.md describes them.
#pragma once

#include <cstddef>
#include <optional>

#include "base/function_ref.hpp"

namespace gleaner {

struct Options {
  std::optional<std::size_t> heapLimit = {}; // Bytes, or 0 for none. The default follows the control group.
  std::size_t growthPercent = 60;            // Over live data. Twice as much means half as many full collections.
  std::size_t markers = 0;                   // Threads that may mark at once, or 0 for one per processor.
  std::size_t stressPeriod = 0;              // Allocations between forced collections, or 0 for none.
  bool log = false;
  bool verify = false;
  bool audit = false;
  bool reclaimsOnlyFreed = false;
  bool tracking = true; // Whether to ask the kernel which pages were written.

  // Reports each value that makes no sense, and keeps that option's default.
  static Options read(FunctionRef<const char*(const char* name)> lookUp);
};

} // namespace gleaner
