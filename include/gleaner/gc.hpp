// Gleaner's interface for C++11 and later. A program needs none of it to be collected. gc.h describes each function.
#pragma once

#include <cstddef>

#include "gc.h"

// NOLINTBEGIN(readability-identifier-naming): public names follow the standard library's style.
namespace gc {

using statistics = gleaner_statistics;

inline void collect() { gleaner_collect(); }

inline statistics stats() {
  statistics result;
  gleaner_read_statistics(&result, sizeof result);
  return result;
}

inline void set_heap_limit(std::size_t bytes) { gleaner_set_heap_limit(bytes); }

} // namespace gc
// NOLINTEND(readability-identifier-naming)
