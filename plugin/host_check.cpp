// Refuses a Clang other than the one that the plugin was built for, whose classes are laid out differently. This runs
// before the static registrations, and uses only LLVM's stable C interface.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "llvm/Config/llvm-config.h"

namespace {

[[gnu::constructor(101)]] void checkHostVersion() {
  using GetVersion = void (*)(unsigned*, unsigned*, unsigned*);
  unsigned major = 0;
  if (const auto getVersion = reinterpret_cast<GetVersion>(dlsym(RTLD_DEFAULT, "LLVMGetVersion")))
    getVersion(&major, nullptr, nullptr);
  if (major == LLVM_VERSION_MAJOR) return;
  std::fprintf(stderr, "error: gcplugin.so was built for Clang %d: compile with clang++-%d or gleaner-c++\n",
               LLVM_VERSION_MAJOR, LLVM_VERSION_MAJOR);
  std::_Exit(EXIT_FAILURE);
}

} // namespace
