// Boehm's allocators for standard containers. gc_allocator's blocks are collected. traceable_allocator's are scanned,
// and stay until they are freed.
#ifndef GC_ALLOCATOR_H
#define GC_ALLOCATOR_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming, bugprone-macro-parentheses, bugprone-sizeof-expression)
#include "gleaner_new.h"

namespace gleaner_boehm {

template <class T> struct pointer_free {
  enum { value = false };
};

// Says that a type's blocks need no scanning. Goes in the global namespace.
#define GC_DECLARE_PTRFREE(T)                                                                                          \
  template <> struct gleaner_boehm::pointer_free<T> {                                                                  \
    enum { value = true };                                                                                             \
  }

template <template <class> class Self, class T, bool IsCollected> class allocator {
public:
  typedef T value_type;
  typedef T* pointer;
  typedef const T* const_pointer;
  typedef T& reference;
  typedef const T& const_reference;
  typedef size_t size_type;
  typedef ptrdiff_t difference_type;
  template <class Other> struct rebind {
    typedef Self<Other> other;
  };

  T* allocate(size_t count, const void* = 0) {
    if (count > max_size()) return checked<T>(0);
    if (!IsCollected) return checked(static_cast<T*>(GC_malloc_uncollectable(count * sizeof(T))));
    if (pointer_free<T>::value) return checked(static_cast<T*>(GC_malloc_atomic(count * sizeof(T))));
    return checked(static_cast<T*>(GC_malloc(count * sizeof(T))));
  }
  void deallocate(T* block, size_t) { GC_free(block); }

  size_t max_size() const { return ~size_t(0) / sizeof(T); }
  T* address(T& object) const { return &object; }
  const T* address(const T& object) const { return &object; }
#if __cplusplus < 201103L
  void construct(T* storage, const T& value) { ::new (static_cast<void*>(storage)) T(value); }
  void destroy(T* object) { object->~T(); }
#endif

  template <class Other> bool operator==(const allocator<Self, Other, IsCollected>&) const { return true; }
  template <class Other> bool operator!=(const allocator<Self, Other, IsCollected>&) const { return false; }
};

template <template <class> class Self, bool IsCollected> class allocator<Self, void, IsCollected> {
public:
  typedef void value_type;
  typedef void* pointer;
  typedef const void* const_pointer;
  template <class Other> struct rebind {
    typedef Self<Other> other;
  };
};

} // namespace gleaner_boehm

GC_DECLARE_PTRFREE(char);
GC_DECLARE_PTRFREE(signed char);
GC_DECLARE_PTRFREE(unsigned char);
GC_DECLARE_PTRFREE(short);
GC_DECLARE_PTRFREE(unsigned short);
GC_DECLARE_PTRFREE(int);
GC_DECLARE_PTRFREE(unsigned);
GC_DECLARE_PTRFREE(long);
GC_DECLARE_PTRFREE(unsigned long);
GC_DECLARE_PTRFREE(float);
GC_DECLARE_PTRFREE(double);

#define GLEANER_BOEHM_ALLOCATOR(name, isCollected)                                                                     \
  template <class T> class name : public gleaner_boehm::allocator<name, T, isCollected> {                              \
  public:                                                                                                              \
    name() {}                                                                                                          \
    template <class Other> name(const name<Other>&) {}                                                                 \
  }

#ifdef GC_NAMESPACE_ALLOCATOR
namespace boehmgc {
#endif
GLEANER_BOEHM_ALLOCATOR(gc_allocator, true);
GLEANER_BOEHM_ALLOCATOR(gc_allocator_ignore_off_page, true);
GLEANER_BOEHM_ALLOCATOR(traceable_allocator, false);
#ifdef GC_NAMESPACE_ALLOCATOR
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming, bugprone-macro-parentheses, bugprone-sizeof-expression)

#endif
