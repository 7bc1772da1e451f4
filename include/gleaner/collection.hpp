// Starting, deferring and watching collections. Include gc.hpp rather than this.
#pragma once

#include <cstddef>

#include "gc.h"

namespace gc {

using statistics = gleaner_statistics;

inline void collect() { gleaner_collect(); }

inline statistics stats() {
  statistics result;
  gleaner_read_statistics(&result, sizeof result);
  return result;
}

inline void set_heap_limit(std::size_t bytes) { gleaner_set_heap_limit(bytes); }

// The path may also be a std::string or a std::filesystem::path.
inline bool write_snapshot(const char* path) { return gleaner_write_snapshot(path) == 0; }
template <class Path> auto write_snapshot(const Path& path) -> decltype(write_snapshot(path.c_str())) {
  return write_snapshot(path.c_str());
}

// While one exists, no collection pauses any thread.
class GLEANER_NO_COLLECT defer_collection {
public:
  defer_collection() { gleaner_defer_collection(); }
  defer_collection(const defer_collection&) = delete;
  defer_collection& operator=(const defer_collection&) = delete;
  ~defer_collection() { gleaner_allow_collection(); }
};

} // namespace gc
