// Whichever thread exits, finalizers must stop before static objects are destroyed.
#include <cstdlib>

#include "api/finalization.hpp"
#include "platform/modules.hpp"

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
extern "C" [[gnu::visibility("default")]] void exit(int status) noexcept {
  gleaner::api::stopFinalizerThread();
  GLEANER_NEXT(exit)(status);
  __builtin_unreachable();
}
