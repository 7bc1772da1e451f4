// An event loop may leave its only pointer to a connection with the kernel.
#include <sys/epoll.h>

#include "api/runtime.hpp"
#include "platform/modules.hpp"

using namespace gleaner;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
extern "C" [[gnu::visibility("default")]] int epoll_ctl(int loop, int operation, int file,
                                                        epoll_event* event) noexcept {
  const Address word = operation == EPOLL_CTL_DEL || !event ? 0 : event->data.u64;
  const int status = GLEANER_NEXT(epoll_ctl)(loop, operation, file, event);
  const Address key = (static_cast<Address>(loop) + 1) << 32 | static_cast<Address>(file);
  if (status == 0) api::withLifetimes([&](lifetimes::Lifetimes& lifetimes) { lifetimes.kernel.set(key, word); });
  return status;
}
