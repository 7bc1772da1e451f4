// Boehm's forms of new: `new (GC) T`, and the base classes gc and gc_cleanup. Needs no libgccpp.
#ifndef GC_CPP_H
#define GC_CPP_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming): C++98, with given names.
#include "gleaner_new.h"

#ifdef GC_NAMESPACE
#define GC_NS_QUALIFY(name) boehmgc::name
namespace boehmgc {
#else
#define GC_NS_QUALIFY(name) name
#endif

// The plugin types a marked operator new where all its placement arguments are 0.
enum GCPlacement {
  UseGC,
#ifndef GC_NAME_CONFLICT
  GC = UseGC,
#endif
  NoGC,
  PointerFreeGC,
  PointerFreeNoGC
};

extern "C" {
typedef void (*GCCleanUpFunc)(void* object, void* context);
}

inline void* gleaner_boehm_place(size_t size, GCPlacement placement) {
  return gleaner_boehm::checked(placement == UseGC           ? GC_malloc(size)
                                : placement == NoGC          ? GC_malloc_uncollectable(size)
                                : placement == PointerFreeGC ? GC_malloc_atomic(size)
                                                             : GC_malloc_atomic_uncollectable(size));
}

// Classes derived from this are collected by default.
class gc {
public:
  GLEANER_BOEHM_TYPED static void* operator new(size_t size) { return gleaner_boehm_place(size, UseGC); }
  GLEANER_BOEHM_TYPED static void* operator new[](size_t size) { return gleaner_boehm_place(size, UseGC); }
  static void operator delete(void* object) { GC_free(object); }
  static void operator delete[](void* object) { GC_free(object); }

  GLEANER_BOEHM_TYPED static void* operator new(size_t size, GCPlacement where) {
    return gleaner_boehm_place(size, where);
  }
  GLEANER_BOEHM_TYPED static void* operator new[](size_t size, GCPlacement where) {
    return gleaner_boehm_place(size, where);
  }
  static void operator delete(void* object, GCPlacement) { GC_free(object); }
  static void operator delete[](void* object, GCPlacement) { GC_free(object); }

  static void* operator new(size_t size, void* storage) { return ::operator new(size, storage); }
  static void* operator new[](size_t size, void* storage) { return ::operator new[](size, storage); }
  static void operator delete(void*, void*) {}
  static void operator delete[](void*, void*) {}
};

// Classes derived from this are also destroyed when they are collected.
class gc_cleanup : virtual public gc {
public:
  // A block has one finalizer. Whoever came first keeps it: a holder's base is constructed before its members.
  gc_cleanup() {
    void* block = GC_base(this);
    if (!block) return;
    GC_finalization_proc earlier = 0;
    void* earlierContext = 0;
    GC_register_finalizer_ignore_self(block, destroy, gleaner_boehm_distance(block, this), &earlier, &earlierContext);
    if (earlier) GC_register_finalizer_ignore_self(block, earlier, earlierContext, 0, 0);
  }
  virtual ~gc_cleanup() {
    if (void* block = GC_base(this)) GC_register_finalizer_ignore_self(block, 0, 0, 0, 0);
  }

private:
  static void destroy(void* block, void* distance) {
    static_cast<gc_cleanup*>(gleaner_boehm_advance(block, distance))->~gc_cleanup();
  }
};

#ifdef GC_NAMESPACE
} // namespace boehmgc
#endif

GLEANER_BOEHM_TYPED inline void* operator new(size_t size, GC_NS_QUALIFY(GCPlacement) where,
                                              GC_NS_QUALIFY(GCCleanUpFunc) cleanUp = 0, void* context = 0) {
  void* object = gleaner_boehm_place(size, where);
  if (cleanUp) GC_register_finalizer_ignore_self(object, cleanUp, context, 0, 0);
  return object;
}
GLEANER_BOEHM_TYPED inline void* operator new[](size_t size, GC_NS_QUALIFY(GCPlacement) where,
                                                GC_NS_QUALIFY(GCCleanUpFunc) cleanUp = 0, void* context = 0) {
  return operator new(size, where, cleanUp, context);
}
inline void operator delete(void* object, GC_NS_QUALIFY(GCPlacement), GC_NS_QUALIFY(GCCleanUpFunc), void*) {
  GC_free(object);
}
inline void operator delete[](void* object, GC_NS_QUALIFY(GCPlacement), GC_NS_QUALIFY(GCCleanUpFunc), void*) {
  GC_free(object);
}
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
