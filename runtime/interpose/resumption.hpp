// Carrying on with a blocking call that only the collector interrupted.
#pragma once

#include <cerrno>

#include "platform/interrupt.hpp"

namespace gleaner::interpose {

// For calls that fail with -1 and errno.
template <class Call> auto resumed(Call call) {
  const int errorBefore = errno;
  while (true) {
    platform::cutShortAt = 0;
    const auto result = call();
    if (result != -1 || errno != EINTR || !platform::callWasCutShort()) return result;
    errno = errorBefore;
  }
}

} // namespace gleaner::interpose
