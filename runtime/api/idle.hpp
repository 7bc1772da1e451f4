// Collections start when the program allocates. A large heap also gets a thread that collects after it has stopped.
#pragma once

#include "api/runtime.hpp"

namespace gleaner::api {

// Starts that thread if it is needed and not running. May allocate.
void watchForIdleness();

} // namespace gleaner::api
