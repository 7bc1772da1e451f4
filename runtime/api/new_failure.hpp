// What operator new does when memory runs out.
#pragma once

#include <new>

#include "base/function_ref.hpp"

namespace gleaner::api {

// Calls the new-handler and tries again, until that works or there is no handler.
[[gnu::cold]] inline void* retryWithNewHandler(bool nothrow, FunctionRef<void*()> attempt) {
  try {
    while (const std::new_handler handler = std::get_new_handler()) {
      handler();
      if (void* object = attempt()) return object;
    }
    throw std::bad_alloc();
  } catch (const std::bad_alloc&) {
    if (!nothrow) throw;
    return nullptr;
  }
}

} // namespace gleaner::api
