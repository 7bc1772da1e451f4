// A library of its own, which explains why the runtime cannot be loaded by dlopen. The loader gives up on the runtime's
// thread-local storage before any constructor runs, but after it has relocated this, and that runs a resolver.
#include <sys/syscall.h>
#include <unistd.h>

#include <string_view>

#include "base/foreign_malloc.hpp"

extern "C" {

// At start-up, the C library has not set `environ` yet.
[[gnu::visibility("hidden")]] void (*resolveNotice())() {
  if (environ)
    for (const std::string_view part : {"gleaner: ", gleaner::foreignMalloc, "\n"})
      syscall(SYS_write, STDERR_FILENO, part.data(), part.size());
  return nullptr;
}

[[gnu::ifunc("resolveNotice")]] static void notice();
[[gnu::used]] static void (*const noticeAddress)() = notice;
}
