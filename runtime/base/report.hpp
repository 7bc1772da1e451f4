// Lines on standard error, written without allocating and without stdio's locks.
#pragma once

namespace gleaner {

[[gnu::format(printf, 1, 2)]] void report(const char* format, ...);

// Reports and aborts.
[[noreturn, gnu::format(printf, 1, 2)]] void fatal(const char* format, ...);

} // namespace gleaner
