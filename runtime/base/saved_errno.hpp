#pragma once

#include <cerrno>

namespace gleaner {

// Hides the runtime's own failed system calls from the program.
class SavedErrno {
public:
  SavedErrno() = default;
  SavedErrno(const SavedErrno&) = delete;
  SavedErrno& operator=(const SavedErrno&) = delete;
  ~SavedErrno() { errno = value_; }

private:
  int value_ = errno;
};

} // namespace gleaner
