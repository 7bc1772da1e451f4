// One collection, as it is measured and logged.
#pragma once

#include "collector/pacer.hpp"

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
};

// The line for GLEANER_LOG.
void logCycle(std::size_t number, const Cycle& cycle, std::size_t residentBytes);

} // namespace gleaner::collector
