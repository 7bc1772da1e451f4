#include "base/options.hpp"

#include <array>
#include <optional>
#include <string_view>

#include "base/address.hpp"
#include "base/option_text.hpp"
#include "base/report.hpp"

namespace gleaner {
namespace {

using std::string_view;

std::optional<std::size_t> parseHeapSize(string_view text) {
  if (isOneOf(text, {"none", "unlimited", "off"})) return 0;
  // No program runs in less than a megabyte: such a number has lost its unit.
  const auto bytes = parseBytes(text);
  if (bytes && *bytes != 0 && *bytes < mib) return {};
  return bytes;
}

std::optional<bool> parseReclaim(string_view text) {
  if (!isOneOf(text, {"all", "freed"})) return {};
  return isOneOf(text, {"freed"});
}

template <class Option, class T> bool assign(Option& option, std::optional<T> value) {
  if (value) option = *value; // NOLINT(bugprone-optional-value-conversion): most options are not optional.
  return value.has_value();
}

template <bool Options::* option> bool assignSwitch(Options& options, string_view text) {
  return assign(options.*option, parseSwitch(text));
}

constexpr auto variables = std::to_array<Variable>({
    {"GLEANER_HEAP_LIMIT", "heap-limit", "The most that the heap may take, or none",
     "a size of at least 1M, such as 512M, 1.5g or 2GiB",
     [](Options& options, string_view text) { return assign(options.heapLimit, parseHeapSize(text)); }},
    {"GLEANER_GROWTH", "growth", "Per cent that the heap may grow over live data", "a whole percentage from 1 to 10000",
     [](Options& options, string_view text) {
       return assign(options.growthPercent, parseCount(text, 1, 10'000, "%"));
     }},
    {"GLEANER_THREADS", "threads", "Threads that may mark at once", "a number of threads from 1 to 256",
     [](Options& options, string_view text) { return assign(options.markers, parseCount(text, 1, 256)); }},
    {"GLEANER_TRACKING", "tracking", "Ask the kernel which pages were written, for short pauses (the default)", nullptr,
     assignSwitch<&Options::tracking>},
    {"GLEANER_RECLAIM", "reclaim", "Reclaim all that is unreachable, or only what is also freed", "all or freed",
     [](Options& options, string_view text) { return assign(options.reclaimsOnlyFreed, parseReclaim(text)); }},
    {"GLEANER_COLLECT_MALLOC", "collect", "Also reclaim what code built without the plugin leaks", nullptr,
     assignSwitch<&Options::collectsMalloc>},
    {"GLEANER_LOG", "log", "Print a line for each collection", nullptr, assignSwitch<&Options::log>},
    {"GLEANER_LEAKS", "leaks", "At exit, report what became unreachable without being freed", nullptr,
     assignSwitch<&Options::findsLeaks>},
    {"GLEANER_SNAPSHOT", "snapshot", "Write a heap snapshot at the heap limit, or else at exit", "a file's path",
     [](Options& options, string_view text) { return assign(options.snapshotPath, std::optional(text)); }},
    {"GLEANER_AUDIT", "audit", "Report and keep what only a conservative scan finds", nullptr,
     assignSwitch<&Options::audit>},
    {"GLEANER_STRESS", "stress", "Collect after this many allocations, and poison what is reclaimed",
     "a number of allocations, such as 100000",
     [](Options& options, string_view text) { return assign(options.stressPeriod, parseCount(text, 0, SIZE_MAX)); }},
    {"GLEANER_VERIFY", "verify", "Check each collection against a second marker", nullptr,
     assignSwitch<&Options::verify>},
});

} // namespace

std::span<const Variable> allVariables() { return variables; }

bool Variable::apply(Options& options, string_view text) const {
  return trimmed(text).empty() || parse(options, trimmed(text));
}

Options Options::read(FunctionRef<const char*(const char*)> lookUp) {
  Options options;
  for (const Variable& variable : variables)
    if (const char* value = lookUp(variable.name); value && !variable.apply(options, value))
      report("ignoring %s=%s: expected %s", variable.name, Shown(trimmed(value)).text(),
             variable.expected ? variable.expected : "1 or 0");
  return options;
}

} // namespace gleaner
