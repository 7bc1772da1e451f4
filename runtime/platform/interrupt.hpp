// Makes another thread of this process run a function, wherever it is. The thread's registers are then on its stack.
#pragma once

#include <sys/time.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "base/relaxed.hpp"

namespace gleaner::platform {

// Call before interrupting, once the process has a second thread. The handler runs with all signals blocked.
void installInterruptHandler(void (*handler)());

// Set when an interrupt may have ended this thread's system call, with EINTR or a short count, and no signal of the
// program's would have.
[[gnu::visibility("hidden")]] extern constinit thread_local Relaxed<bool> callWasCutShort;

// Set while a wrapper is ready to carry on with a read or a write. The handler does that for the C library's own.
[[gnu::visibility("hidden")]] extern constinit thread_local Relaxed<bool> isInTransfer;

// A socket's timeout for one direction, if it is a socket and has one.
std::optional<timeval> socketTimeout(int file, bool forWriting);

// Holds back all of the program's signals from this thread, and interrupts unless it must remain stoppable.
class BlockedSignals {
public:
  enum class Interrupts : std::uint8_t { blocked, allowed };

  explicit BlockedSignals(Interrupts interrupts = Interrupts::blocked);
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals();

private:
  std::uint64_t before_ = 0;
};

enum class Delivery : std::uint8_t { sent, threadEnded, tryAgain };
Delivery interrupt(pid_t thread);

} // namespace gleaner::platform
