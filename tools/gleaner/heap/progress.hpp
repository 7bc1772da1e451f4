#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>

namespace gleaner::command::heap {

// A line on a terminal while a step is slow, which is erased when it ends.
class Progress {
public:
  explicit Progress(const char* step) : step_(step) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (isShown_) std::fputs("\r\033[K", stderr);
  }

  // Cheap enough for each turn of a loop.
  void update(std::size_t done, std::size_t total) {
    if (++calls_ % 65'536 != 0 || Clock::now() < nextAt_ || total == 0 || !isatty(STDERR_FILENO)) return;
    std::fprintf(stderr, "\r%s: %zu%%", step_, done * 100 / total);
    nextAt_ = Clock::now() + interval;
    isShown_ = true;
  }

private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds interval{100};

  const char* step_;
  std::size_t calls_ = 0;
  Clock::time_point nextAt_ = Clock::now();
  bool isShown_ = false;
};

} // namespace gleaner::command::heap
