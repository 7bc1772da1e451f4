#include "collector/cycle.hpp"

#include "base/report.hpp"

namespace gleaner::collector {

void logCycle(std::size_t number, const Cycle& cycle, std::size_t residentBytes) {
  const auto megabytes = [](std::size_t bytes) { return static_cast<double>(bytes) / mib; };
  const auto milliseconds = [](Duration time) { return std::chrono::duration<double, std::milli>(time).count(); };
  report("collection %zu %s: allocated %.1f MB, live %.1f MB, resident %.1f MB, marking %.2f ms, faults %zu, "
         "pauses %zu, longest %.2f ms (CPU %.2f ms)",
         number, cycle.full ? "full" : "young", megabytes(cycle.allocatedBytes), megabytes(cycle.liveBytes),
         megabytes(residentBytes), milliseconds(cycle.markTime), cycle.faultedPages, cycle.pauses,
         milliseconds(cycle.longestPause), milliseconds(cycle.longestPauseCpu));
}

} // namespace gleaner::collector
