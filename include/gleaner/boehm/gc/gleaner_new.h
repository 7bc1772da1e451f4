// What gc_cpp.h and gc_allocator.h share. Include those rather than this.
#ifndef GLEANER_BOEHM_NEW_H
#define GLEANER_BOEHM_NEW_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming): C++98.
#include <new>

#include "gc.h"

// An offset within a block, as a finalizer's context. Out of line, or the plugin would take it for a hidden pointer.
extern "C" {
GC_API void* gleaner_boehm_distance(const void* block, const void* part);
GC_API void* gleaner_boehm_advance(void* block, const void* distance);
}

namespace gleaner_boehm {

template <class T> inline T* checked(T* block) {
#if defined(__EXCEPTIONS) && !defined(GC_NEW_ABORTS_ON_OOM)
  if (!block) throw std::bad_alloc();
#else
  if (!block) GC_abort_on_oom();
#endif
  return block;
}

} // namespace gleaner_boehm
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
