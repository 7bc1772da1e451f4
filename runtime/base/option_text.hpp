// Reading settings as people type them. All but `trimmed` expect trimmed text, and give nothing if it makes no sense.
#pragma once

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/address.hpp"

namespace gleaner {

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\"'";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// The C library's case folding depends on the program's locale.
inline char lowerCase(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

inline bool isOneOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return std::ranges::equal(text, word, {}, lowerCase); });
}

inline std::optional<bool> parseSwitch(std::string_view text) {
  if (isOneOf(text, {"1", "on", "yes", "true"})) return true;
  if (isOneOf(text, {"0", "off", "no", "false"})) return false;
  return {};
}

// Leaves in `text` what follows the number.
template <class Number> std::optional<Number> takeNumber(std::string_view& text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{}) return {};
  text = trimmed({end, text.end()});
  return number;
}

inline std::optional<std::size_t> parseCount(std::string_view text, std::size_t least, std::size_t most,
                                             std::string_view unit = "") {
  const auto count = takeNumber<std::size_t>(text);
  if (!count || *count < least || *count > most || !isOneOf(text, {"", unit})) return {};
  return count;
}

inline std::optional<std::size_t> parseBytes(std::string_view text) {
  const auto number = takeNumber<double>(text);
  if (!number) return {};

  const std::size_t prefix =
      text.empty() ? std::string_view::npos : std::string_view("kmgt").find(lowerCase(text.front()));
  const bool hasPrefix = prefix != std::string_view::npos;
  if (hasPrefix ? !isOneOf(text.substr(1), {"", "b", "i", "ib"}) : !isOneOf(text, {"", "b", "bytes"})) return {};
  const double bytes = *number * static_cast<double>(hasPrefix ? kib << 10 * prefix : 1);
  const bool isPlausible = bytes >= 1 && bytes < 0x1p63;
  if (bytes != 0 && !isPlausible) return {};
  return static_cast<std::size_t>(bytes);
}

} // namespace gleaner
