// Starting, deferring and watching collections. Include gc.hpp rather than this.
#pragma once

#include <cstddef>

#include "gc.h"

namespace gc {
namespace detail {

// One thread's scopes of defer_collection. While no collection is due, they open and close without a call.
struct deferred_scopes {
  int depth;
  bool is_quick;

  // Returns false if the runtime has more to do.
  bool change_quickly(int change) {
    __atomic_store_n(&depth, depth + change, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return __atomic_load_n(&is_quick, __ATOMIC_ACQUIRE);
  }
};

extern "C" {
// Null until the thread's first scope.
extern __thread deferred_scopes* gleaner_deferred_scopes __attribute__((tls_model("initial-exec")));
void gleaner_change_scopes_slowly(int change);
}

inline void change_scopes(int change) {
  deferred_scopes* const own = gleaner_deferred_scopes;
  if (__builtin_expect(!own || !own->change_quickly(change), false)) gleaner_change_scopes_slowly(change);
}

} // namespace detail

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
  defer_collection() { detail::change_scopes(1); }
  defer_collection(const defer_collection&) = delete;
  defer_collection& operator=(const defer_collection&) = delete;
  ~defer_collection() { detail::change_scopes(-1); }
};

} // namespace gc
