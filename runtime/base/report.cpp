#include "base/report.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace gleaner {
namespace {

[[gnu::format(printf, 1, 0)]] void writeLine(const char* format, std::va_list arguments) {
  constexpr std::string_view prefix = "gleaner: ";
  std::array<char, 512> line{};
  std::size_t length = prefix.copy(line.data(), prefix.size());
  length += std::max(0, std::vsnprintf(&line[length], line.size() - length, format, arguments));
  length = std::min(length, line.size() - 1);
  line[length++] = '\n';
  // write() is a cancellation point, which malloc must not be.
  syscall(SYS_write, STDERR_FILENO, line.data(), length);
}

} // namespace

void report(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  writeLine(format, arguments);
  va_end(arguments);
}

void fatal(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  writeLine(format, arguments);
  va_end(arguments);
  std::abort();
}

} // namespace gleaner
