#pragma once

#include <chrono>
#include <ctime>

namespace gleaner {

using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;
using Time = Clock::time_point;
using namespace std::chrono_literals;

inline constexpr Time never = Time::max();

// Zero if the clock cannot be read.
inline Duration readClock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1s + time.tv_nsec * 1ns;
}

} // namespace gleaner
