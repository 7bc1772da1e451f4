// Lines on standard error, written without allocating and without stdio's locks.
#pragma once

#include <array>
#include <string_view>

namespace gleaner {

[[gnu::format(printf, 1, 2)]] void report(const char* format, ...);

// Reports and aborts.
[[noreturn, gnu::format(printf, 1, 2)]] void fatal(const char* format, ...);

// A name for %s, cut short enough to leave room in its line.
class Shown {
public:
  explicit Shown(std::string_view name) {
    if (name.copy(text_.data(), longest) < name.size()) ellipsis.copy(&text_[longest], ellipsis.size());
  }
  const char* text() const { return text_.data(); }

private:
  static constexpr std::size_t longest = 150;
  static constexpr std::string_view ellipsis = "...";

  std::array<char, longest + ellipsis.size() + 1> text_{};
};

} // namespace gleaner
