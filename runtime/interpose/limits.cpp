// The heap's reserved addresses count against a limit that the program sets itself, so their number follows it.
#include <sys/resource.h>
#include <sys/syscall.h>

#include "api/runtime.hpp"

using namespace gleaner;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
#pragma GCC visibility push(default)
extern "C" {

int prlimit(pid_t process, __rlimit_resource resource, const rlimit* next, rlimit* previous) noexcept {
  const long status = platform::systemCall(SYS_prlimit64, process, resource, next, previous);
  if (status == 0 && next && (resource == RLIMIT_AS || resource == RLIMIT_DATA)) api::fitAddressLimit();
  return static_cast<int>(status);
}
int setrlimit(__rlimit_resource_t resource, const rlimit* next) noexcept {
  return prlimit(0, static_cast<__rlimit_resource>(resource), next, nullptr);
}

[[gnu::alias("prlimit")]] int prlimit64(pid_t, __rlimit_resource, const rlimit64*, rlimit64*) noexcept;
[[gnu::alias("setrlimit")]] int setrlimit64(__rlimit_resource_t, const rlimit64*) noexcept;
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
