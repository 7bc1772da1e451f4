// An event loop may leave its only pointer to a connection with the kernel.
#include <sys/epoll.h>

#include <cerrno>
#include <utility>

#include "api/runtime.hpp"
#include "platform/modules.hpp"

using namespace gleaner;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
extern "C" [[gnu::visibility("default")]] int epoll_ctl(int loop, int operation, int file,
                                                        epoll_event* event) noexcept {
  const Address word = operation == EPOLL_CTL_DEL || !event ? 0 : event->data.u64;
  const Address key = (static_cast<Address>(loop) + 1) << 32 | static_cast<Address>(file);
  const auto control = GLEANER_NEXT(epoll_ctl);
  // Under one lock, because another thread may take the event and register again before this call returns.
  const auto [status, error] = api::withLifetimes([&](lifetimes::Lifetimes& lifetimes) {
    const int result = control(loop, operation, file, event);
    if (result == 0) lifetimes.kernel.set(key, word);
    return std::pair(result, errno);
  });
  errno = error;
  return status;
}
