// The settings that come from the environment. docs/reference.md describes them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "base/function_ref.hpp"

namespace gleaner {

struct Options {
  std::optional<std::size_t> heapLimit = {}; // Bytes, or 0 for none. The default follows the control group.
  std::size_t growthPercent = 60;            // Over live data. Twice as much means half as many full collections.
  std::size_t markers = 0;                   // Threads that may mark at once, or 0 for one per processor.
  std::size_t stressPeriod = 0;              // Allocations between forced collections, or 0 for none.
  bool log = false;
  bool verify = false;
  bool audit = false;
  bool reclaimsOnlyFreed = false;
  bool collectsMalloc = false; // Also what code built without the plugin allocates.
  bool findsLeaks = false;
  std::string_view snapshotPath = {}; // In the environment, which the program may change.
  bool tracking = true;               // Whether to ask the kernel which pages were written.

  // Reports each value that makes no sense, and keeps that option's default.
  static Options read(FunctionRef<const char*(const char* name)> lookUp);
};

struct Variable {
  const char* name;
  const char* flag; // For `gleaner run`.
  const char* help;
  const char* expected; // Null for a switch.
  bool (*parse)(Options&, std::string_view trimmedText);

  // Returns false, with nothing changed, if the text makes no sense. A blank one counts as none.
  bool apply(Options& options, std::string_view text) const;
};

std::span<const Variable> allVariables();

// `gleaner run` sets this to its process id, so that the program's children know that they were not asked for.
inline constexpr const char* firstProcessVariable = "GLEANER_FIRST_PROCESS";

} // namespace gleaner
