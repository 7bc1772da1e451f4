#pragma once

namespace gleaner {

inline constexpr const char* foreignMalloc =
    "this process's malloc is not Gleaner's: link the executable itself with -lgleaner, ahead of any other allocator "
    "and without a sanitizer that has its own, or preload libgleaner.so. Do not preload it into a program that has "
    "libgleaner.a";

} // namespace gleaner
