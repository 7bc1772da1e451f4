// The two ways in which a program begins to exit, both of them before static objects are destroyed.
#include <cstdlib>
#include <utility>

#include "api/finalization.hpp"
#include "api/inspection.hpp"
#include "platform/modules.hpp"

using namespace gleaner;

namespace {

using Main = int (*)(int, char**, char**);
constinit Main programsMain = nullptr;

// What main left on the stack would otherwise show through the gaps in exit's frames.
int runAndWipe(int count, char** arguments, char** environment) {
  const int status = programsMain(count, arguments, environment);
  platform::wipeDeadStack();
  api::writeRequestedSnapshot();
  return status;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, *-identifier*): glibc's own are reserved names.
#pragma GCC visibility push(default)
extern "C" {

// As the Linux Standard Base gives it. The program's entry point calls this.
int __libc_start_main(Main main, int count, char** arguments, void (*init)(), void (*fini)(), void (*loaderFini)(),
                      void* stackEnd) {
  api::start();
  programsMain = main;
  return GLEANER_NEXT(__libc_start_main)(api::isInspecting() ? runAndWipe : main, count, arguments, init, fini,
                                         loaderFini, stackEnd);
}

void exit(int status) noexcept {
  api::writeRequestedSnapshot();
  api::stopFinalizerThread();
  GLEANER_NEXT(exit)(status);
  std::unreachable();
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name, *-identifier*)
