#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace gleaner::command {

// Ends the command with a message.
struct Failure : std::runtime_error {
  static constexpr int misuse = 2, cannotExecute = 126, notFound = 127; // As a shell's.

  explicit Failure(const std::string& message, int exitStatus = EXIT_FAILURE)
      : std::runtime_error(message), status(exitStatus) {}

  int status;
};

} // namespace gleaner::command
