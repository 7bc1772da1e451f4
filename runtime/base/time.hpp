#pragma once

#include <chrono>

namespace gleaner {

using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;
using Time = Clock::time_point;
using namespace std::chrono_literals;

inline constexpr Time never = Time::max();

} // namespace gleaner
