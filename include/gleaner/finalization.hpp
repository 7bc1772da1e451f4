// Running code when an object dies. Include gc.hpp rather than this.
#pragma once

#include "allocation.hpp"

namespace gc {
namespace detail {

template <class Callable, class T> auto call(Callable& callable, T* object, int) -> decltype(void(callable(object))) {
  callable(object);
}
template <class Callable, class T> void call(Callable& callable, T*, long) { callable(); }

template <class T, class Callable> void finalize(void* object, void* context) noexcept {
  Callable& callable = *static_cast<Callable*>(context);
  call(callable, static_cast<T*>(object), 0);
  callable.~Callable();
}

template <class T, class Callable> bool attach(void* object, Callable& callable, std::false_type) {
  auto* kept = make<Callable>(std::move(callable));
  if (gleaner_on_collect(object, finalize<T, Callable>, kept) == 0) return true;
  kept->~Callable();
  return false;
}

// A callable with no state needs no memory.
template <class T, class Callable> bool attach(void* object, Callable& callable, std::true_type) {
  static Callable kept = callable;
  return gleaner_on_collect(object, finalize<T, Callable>, &kept) == 0;
}

} // namespace detail

// Calls `callable(object)`, or else `callable()`, once after the object becomes unreachable, unless it is deleted. The
// callable may point to the object. Returns false, and never calls it, if the object is not in the heap.
template <class T, class Callable> bool on_collect(T* object, Callable callable) {
  return detail::attach<T>(
      const_cast<typename std::remove_cv<T>::type*>(object), callable,
      std::integral_constant<bool, std::is_empty<Callable>::value && std::is_trivially_copyable<Callable>::value>());
}

inline void run_finalizers() { gleaner_run_finalizers(); }
inline void add_external_bytes(std::size_t bytes) { gleaner_add_external_bytes(bytes); }

template <class T> void keep_alive(T* object) { gleaner_keep_alive(object); }
template <class T> void keep_alive(const T& object) { gleaner_keep_alive(__builtin_addressof(object)); }

} // namespace gc
