// Makes another thread of this process run a function, wherever it is. The thread's registers are then on its stack.
#pragma once

#include <sys/time.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "base/address.hpp"
#include "base/relaxed.hpp"

namespace gleaner::platform {

// Call before interrupting, once the process has a second thread. The handler runs with all signals blocked.
void installInterruptHandler(void (*handler)());

// The stack pointer, when an interrupt may have ended this thread's system call, with EINTR or a short count, and no
// signal of the program's would have. Otherwise 0.
[[gnu::visibility("hidden")]] extern constinit thread_local Relaxed<Address> cutShortAt;

// Whether that was the call that the caller has just made, and not one in a signal handler that interrupted it.
bool callWasCutShort();

// Set while a wrapper is ready to carry on with a read or a write. The handler does that for the C library's own.
[[gnu::visibility("hidden")]] extern constinit thread_local Relaxed<bool> isInTransfer;

// A socket's timeout for one direction, if it is a socket and has one.
std::optional<timeval> socketTimeout(int file, bool forWriting);

// Holds back all of the program's signals from this thread, and interrupts unless it must remain stoppable. Returns
// the mask to restore.
enum class Interrupts : std::uint8_t { blocked, allowed };
std::uint64_t blockSignals(Interrupts interrupts);
void restoreSignals(std::uint64_t mask);

class BlockedSignals {
public:
  explicit BlockedSignals(Interrupts interrupts = Interrupts::blocked) : before_(blockSignals(interrupts)) {}
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { restoreSignals(before_); }

private:
  std::uint64_t before_;
};

enum class Delivery : std::uint8_t { sent, threadEnded, tryAgain };
Delivery interrupt(pid_t thread);

} // namespace gleaner::platform
