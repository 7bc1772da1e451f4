// Choosing the kind of memory. Include gc.hpp rather than this.
#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

#include "gc.h"

namespace gc {
namespace detail {

[[noreturn]] inline void out_of_memory() {
#ifdef __cpp_exceptions
  throw std::bad_alloc();
#else
  __builtin_abort();
#endif
}

template <class T> T* or_throw(T* result) {
  if (!result) out_of_memory();
  return result;
}

// The plugin sets `value` as it sees each instantiation.
template <class T, std::size_t = sizeof(T)> struct no_collect_probe {
  enum : bool { value = false };
};

template <class T, void* (&Allocate)(std::size_t, std::size_t)> struct allocator {
  using value_type = T;
  template <class Other> struct rebind {
    using other = allocator<Other, Allocate>;
  };

  allocator() = default;
  template <class Other> allocator(const allocator<Other, Allocate>&) noexcept {}

  T* allocate(std::size_t count) {
    std::size_t bytes = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
    if (__builtin_mul_overflow(count, sizeof(T), &bytes)) out_of_memory();
    return static_cast<T*>(or_throw(Allocate(alignof(T), bytes)));
  }
  void deallocate(T* block, std::size_t) noexcept { gleaner_free(block); }

  template <class Other> bool operator==(const allocator<Other, Allocate>&) const noexcept { return true; }
  template <class Other> bool operator!=(const allocator<Other, Allocate>&) const noexcept { return false; }
};

} // namespace detail

template <class T> using manual_allocator = detail::allocator<T, gleaner_alloc_manual>;
template <class T> using untraced_allocator = detail::allocator<T, gleaner_alloc_untraced>;

// Always false without the plugin.
template <class T, bool = std::is_class<typename std::remove_all_extents<T>::type>::value ||
                          std::is_union<typename std::remove_all_extents<T>::type>::value>
struct is_no_collect : std::false_type {};
template <class T>
struct is_no_collect<T, true>
    : std::integral_constant<bool, detail::no_collect_probe<typename std::remove_all_extents<T>::type>::value> {};

#ifdef __cpp_variable_templates
template <class T> constexpr bool is_no_collect_v = is_no_collect<T>::value;
#endif

// The two kinds of translation unit must not share one definition.
#if __COLLECTING
inline namespace typed {
#define GLEANER_NEW(T) ::new
#else
inline namespace untyped {
#define GLEANER_NEW(T) ::new (detail::or_throw(gleaner_aligned_alloc(alignof(T), sizeof(T))))
#endif

// A collected object, with or without the plugin.
template <class T, class... Arguments>
typename std::enable_if<std::is_constructible<T, Arguments...>::value, T*>::type make(Arguments&&... arguments) {
  return GLEANER_NEW(T) T(std::forward<Arguments>(arguments)...);
}
template <class T, class... Arguments>
typename std::enable_if<!std::is_constructible<T, Arguments...>::value, T*>::type make(Arguments&&... arguments) {
  return GLEANER_NEW(T) T{std::forward<Arguments>(arguments)...};
}

#undef GLEANER_NEW
} // namespace
} // namespace gc
