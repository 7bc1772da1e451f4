// One collection, as it is measured and logged.
#pragma once

#include <array>
#include <bit>

#include "collector/pacer.hpp"
#include "gleaner/gc.h"

namespace gleaner::collector {

struct Cycle : Measurements {
  std::size_t pauses = 0;
  Round lastRound;
  Duration longestPause{}, longestPauseCpu{};
};

struct Statistics {
  std::size_t collections = 0, fullCollections = 0;
  std::size_t liveBytes = 0;
  std::size_t unusedBytes = 0; // Claimed and given back, since the program began.
  Duration pauseTime{}, longestPause{};
  std::array<std::size_t, GLEANER_PAUSE_BUCKETS> pauseCounts{}; // As gleaner_statistics has them.

  void addPause(Duration length) {
    pauseTime += length;
    longestPause = std::max(longestPause, length);
    ++pauseCounts[std::min<std::size_t>(std::bit_width<std::size_t>(length / 1us), pauseCounts.size() - 1)];
  }
};

// The line for GLEANER_LOG.
void logCycle(std::size_t number, const Cycle& cycle, std::size_t residentBytes);

} // namespace gleaner::collector
