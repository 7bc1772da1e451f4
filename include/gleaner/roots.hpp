// Keeping objects whose addresses are where no scan finds them. Include gc.hpp rather than this.
#pragma once

#include "allocation.hpp"

namespace gc {

// Keeps an object alive until it is destroyed or reset, wherever it is itself.
template <class T> class pin {
public:
  pin() = default;
  explicit pin(T* object) : object_(object), pinned_(object ? detail::or_throw(gleaner_pin(object)) : nullptr) {}
  pin(const pin& other) : pin(other.object_) {}
  pin(pin&& other) noexcept { swap(other); }
  pin& operator=(pin other) noexcept {
    swap(other);
    return *this;
  }
  ~pin() { gleaner_unpin(pinned_); }

  void reset(T* object = nullptr) { *this = pin(object); }
  void swap(pin& other) noexcept {
    std::swap(object_, other.object_);
    std::swap(pinned_, other.pinned_);
  }

  T* get() const noexcept { return object_; }
  T* operator->() const noexcept { return object_; }
  typename std::add_lvalue_reference<T>::type operator*() const noexcept { return *object_; }
  explicit operator bool() const noexcept { return object_ != nullptr; }

private:
  T* object_ = nullptr;
  gleaner_pinned* pinned_ = nullptr;
};

// What a root source or a [[gc::trace]] function reports pointers to. Its address is the runtime's own record.
class tracer {
public:
  tracer() = delete;
  tracer(const tracer&) = delete;
  tracer& operator=(const tracer&) = delete;

  // Anything that does not point into the heap is ignored.
  void operator()(const void* object) noexcept { gleaner_trace(reinterpret_cast<gleaner_tracer*>(this), object); }
};

// Until it is destroyed, each collection calls `report(tracer&)`, while all other threads are stopped.
class root_source {
public:
  template <class Callable>
  explicit root_source(Callable report)
      : callable_(make<Callable>(std::move(report))), destroy_(destroy<Callable>),
        source_(detail::or_throw(gleaner_add_root_source(call<Callable>, callable_))) {}
  root_source(const root_source&) = delete;
  root_source& operator=(const root_source&) = delete;
  ~root_source() {
    gleaner_remove_root_source(source_);
    destroy_(callable_);
  }

private:
  template <class Callable> static void call(void* callable, gleaner_tracer* to) noexcept {
    (*static_cast<Callable*>(callable))(*reinterpret_cast<tracer*>(to));
  }
  template <class Callable> static void destroy(void* callable) { static_cast<Callable*>(callable)->~Callable(); }

  void* callable_;
  void (*destroy_)(void*);
  gleaner_root_source* source_;
};

} // namespace gc
