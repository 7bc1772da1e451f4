#pragma once

#include <type_traits>
#include <utility>

namespace gleaner {

// A callable that is borrowed for the length of a call. std::function may allocate, which the runtime cannot.
template <class Signature> class FunctionRef;

template <class Result, class... Arguments> class FunctionRef<Result(Arguments...)> {
public:
  template <class Callable>
    requires std::is_invocable_v<const Callable&, Arguments...>
  FunctionRef(const Callable& callable)
      : callable_(&callable), invoke_([](const void* target, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const { return invoke_(callable_, std::forward<Arguments>(arguments)...); }

private:
  const void* callable_;
  Result (*invoke_)(const void*, Arguments...);
};

} // namespace gleaner
