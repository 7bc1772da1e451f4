// The executable and its shared libraries.
#pragma once

#include <atomic>

#include "base/address.hpp"
#include "base/function_ref.hpp"

namespace gleaner::platform {

// Call at start-up, before the rest.
void inspectModules();

// Every module's writable data. For a pause: it takes no lock.
void forEachGlobalRange(FunctionRef<void(Range)> visit);

bool isInModule(Address address);
bool areInOneModule(Address first, Address second);

// Makes dlclose leave the library with this code in place. May allocate.
void keepLoaded(const void* code);

// The code of the C++ standard library's own binary, or an empty range if it is not a module of its own.
Range standardLibraryCode();

// The definition of `name` that the runtime's own hides. Aborts if there is none.
void* hiddenSymbol(const char* name);

// All of these are looked up at start-up, as dlsym is unsafe in a signal handler and clears dlerror.
struct HiddenFunction {
  const char* name;
  std::atomic<void*> address = nullptr;

  void* get() { return address ? address.load() : address = hiddenSymbol(name); }
};
void findHiddenFunctions();

} // namespace gleaner::platform

// Calls the C library's version of a function that the runtime wraps.
#define GLEANER_NEXT(function)                                                                                         \
  [] {                                                                                                                 \
    [[gnu::section("gleaner_hidden"), gnu::retain]] static constinit gleaner::platform::HiddenFunction next{           \
        #function};                                                                                                    \
    return reinterpret_cast<decltype(&::function)>(next.get());                                                        \
  }()
