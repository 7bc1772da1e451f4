#include "base/options.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/address.hpp"
#include "base/report.hpp"

namespace gleaner {
namespace {

using std::string_view;

string_view trimmed(string_view text) {
  constexpr string_view blanks = " \t\r\n\"'";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// The C library's case folding depends on the program's locale.
char lowerCase(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

bool isOneOf(string_view text, std::initializer_list<string_view> words) {
  return std::ranges::any_of(words, [&](string_view word) { return std::ranges::equal(text, word, {}, lowerCase); });
}

std::optional<bool> parseSwitch(string_view text) {
  if (isOneOf(text, {"1", "on", "yes", "true"})) return true;
  if (isOneOf(text, {"0", "off", "no", "false"})) return false;
  return {};
}

// Leaves in `text` what follows the number.
template <class Number> std::optional<Number> takeNumber(string_view& text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{}) return {};
  text = trimmed({end, text.end()});
  return number;
}

std::optional<std::size_t> parseCount(string_view text, std::size_t least, std::size_t most, string_view unit = "") {
  const auto count = takeNumber<std::size_t>(text);
  if (!count || *count < least || *count > most || !isOneOf(text, {"", unit})) return {};
  return count;
}

std::optional<std::size_t> parseHeapSize(string_view text) {
  if (isOneOf(text, {"none", "unlimited", "off"})) return 0;
  const auto number = takeNumber<double>(text);
  if (!number) return {};

  const std::size_t prefix = text.empty() ? string_view::npos : string_view("kmgt").find(lowerCase(text.front()));
  const bool hasPrefix = prefix != string_view::npos;
  if (hasPrefix ? !isOneOf(text.substr(1), {"", "b", "i", "ib"}) : !isOneOf(text, {"", "b", "bytes"})) return {};
  const double bytes = *number * static_cast<double>(hasPrefix ? kib << 10 * prefix : 1);
  // No program runs in less than a megabyte: such a number has lost its unit.
  const bool isPlausible = bytes >= mib && bytes < 0x1p63;
  if (bytes != 0 && !isPlausible) return {};
  return static_cast<std::size_t>(bytes);
}

std::optional<bool> parseReclaim(string_view text) {
  if (!isOneOf(text, {"all", "freed"})) return {};
  return isOneOf(text, {"freed"});
}

template <class Option, class T> bool assign(Option& option, std::optional<T> value) {
  if (value) option = *value; // NOLINT(bugprone-optional-value-conversion): most options are not optional.
  return value.has_value();
}

struct Variable {
  const char* name;
  const char* expected;
  bool (*parse)(Options&, string_view);
};

constexpr const char* aSwitch = "1 or 0";

constexpr std::array<Variable, 9> variables{{
    {"GLEANER_HEAP_LIMIT", "a size of at least 1M, such as 512M, 1.5g or 2GiB",
     [](Options& options, string_view text) { return assign(options.heapLimit, parseHeapSize(text)); }},
    {"GLEANER_GROWTH", "a whole percentage from 1 to 10000",
     [](Options& options, string_view text) {
       return assign(options.growthPercent, parseCount(text, 1, 10'000, "%"));
     }},
    {"GLEANER_THREADS", "a number of threads from 1 to 256",
     [](Options& options, string_view text) { return assign(options.markers, parseCount(text, 1, 256)); }},
    {"GLEANER_STRESS", "a number of allocations, such as 100000",
     [](Options& options, string_view text) { return assign(options.stressPeriod, parseCount(text, 0, SIZE_MAX)); }},
    {"GLEANER_LOG", aSwitch, [](Options& options, string_view text) { return assign(options.log, parseSwitch(text)); }},
    {"GLEANER_VERIFY", aSwitch,
     [](Options& options, string_view text) { return assign(options.verify, parseSwitch(text)); }},
    {"GLEANER_AUDIT", aSwitch,
     [](Options& options, string_view text) { return assign(options.audit, parseSwitch(text)); }},
    {"GLEANER_RECLAIM", "all or freed",
     [](Options& options, string_view text) { return assign(options.reclaimsOnlyFreed, parseReclaim(text)); }},
    {"GLEANER_TRACKING", aSwitch,
     [](Options& options, string_view text) { return assign(options.tracking, parseSwitch(text)); }},
}};

} // namespace

Options Options::read(FunctionRef<const char*(const char*)> lookUp) {
  constexpr std::size_t longestEcho = 100;
  Options options;
  for (const Variable& variable : variables) {
    const char* value = lookUp(variable.name);
    const string_view text = trimmed(value ? value : "");
    if (!text.empty() && !variable.parse(options, text))
      report("ignoring %s=%.*s: expected %s", variable.name, static_cast<int>(std::min(text.size(), longestEcho)),
             text.data(), variable.expected); // NOLINT(bugprone-suspicious-stringview-data-usage): the length is given.
  }
  return options;
}

} // namespace gleaner
