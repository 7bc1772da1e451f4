// Makes another thread of this process run a function, wherever it is. The thread's registers are then on its stack.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "base/relaxed.hpp"

namespace gleaner::platform {

// Call before interrupting, once the process has a second thread. The handler runs with all signals blocked.
void installInterruptHandler(void (*handler)());

// Set when an interrupt made this thread's system call fail with EINTR, and no signal of the program's would have.
[[gnu::visibility("hidden")]] extern constinit thread_local Relaxed<bool> callWasCutShort;

enum class Delivery : std::uint8_t { sent, threadEnded, tryAgain };
Delivery interrupt(pid_t thread);

} // namespace gleaner::platform
