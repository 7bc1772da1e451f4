// Running code when an object dies. Include gc.hpp rather than this.
#pragma once

#include <cerrno>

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

} // namespace detail

// Calls `callable(object)`, or else `callable()`, once after the object becomes unreachable, unless it is deleted. The
// callable may point to the object. Returns false, and never calls it, if the object is not in the heap.
template <class T, class Callable> bool on_collect(T* object, Callable callable) {
  auto* kept = make<Callable>(std::move(callable));
  const int error =
      gleaner_on_collect(const_cast<typename std::remove_cv<T>::type*>(object), detail::finalize<T, Callable>, kept);
  if (error != 0) kept->~Callable();
  if (error == ENOMEM) detail::out_of_memory();
  return error == 0;
}

inline void run_finalizers() { gleaner_run_finalizers(); }
inline void add_external_bytes(std::size_t bytes) { gleaner_add_external_bytes(bytes); }

template <class T> void keep_alive(T* object) { gleaner_keep_alive(object); }
template <class T> void keep_alive(const T& object) { gleaner_keep_alive(__builtin_addressof(object)); }

} // namespace gc
