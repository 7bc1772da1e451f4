// The subcommands that become another program.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace gleaner::command {

struct Launch {
  std::vector<std::string> arguments;          // The program comes first.
  std::map<std::string, std::string> settings; // By environment variable.
  bool replacesBoehm = false, hasOwnRuntime = false;
};

[[noreturn]] void runProgram(const Launch& launch);
[[noreturn]] void runLayout(std::vector<std::string> arguments);

} // namespace gleaner::command
