// The executable and its shared libraries.
#pragma once

#include <atomic>

#include "base/address.hpp"
#include "base/function_ref.hpp"

namespace gleaner::platform {

// No module is loaded or unloaded while `body` runs. The lock is recursive.
void withModulesLocked(FunctionRef<void()> body);

// Every module's writable data. In a pause, the caller must have taken the lock above before it stopped anyone.
void forEachGlobalRange(FunctionRef<void(Range)> visit);

// The code of the C++ standard library's own binary, or an empty range if it is not a module of its own.
Range standardLibraryCode();

// The definition of `name` that the runtime's own hides. Aborts if there is none.
void* hiddenSymbol(const char* name);

} // namespace gleaner::platform

// Calls the C library's version of a function that the runtime wraps.
#define GLEANER_NEXT(function)                                                                                         \
  [] {                                                                                                                 \
    static constinit std::atomic<void*> next = nullptr;                                                                \
    if (!next) next = gleaner::platform::hiddenSymbol(#function);                                                      \
    return reinterpret_cast<decltype(&::function)>(next.load());                                                       \
  }()
