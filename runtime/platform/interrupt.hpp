// Makes another thread of this process run a function, wherever it is. The thread's registers are then on its stack.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace gleaner::platform {

// Call before interrupting, once the process has a second thread. The handler runs with all signals blocked.
void installInterruptHandler(void (*handler)());

enum class Delivery : std::uint8_t { sent, threadEnded, tryAgain };
Delivery interrupt(pid_t thread);

} // namespace gleaner::platform
