#include "launch.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/options.hpp"
#include "failure.hpp"

namespace gleaner::command {
namespace {

namespace fs = std::filesystem;

// The command is in bin/, wherever that has been put.
fs::path library(const char* name) {
  fs::path path = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / name;
  if (!fs::exists(path)) throw Failure("this installation has no " + path.string());
  return path;
}

void prepend(const char* variable, const std::string& entry) {
  const char* const rest = std::getenv(variable);
  setenv(variable, (rest && *rest ? entry + ":" + rest : entry).c_str(), 1);
}

// The loader's lists have no quoting (ld.so(8)).
void addToSearchPath(const fs::path& folder) {
  if (folder.string().find_first_of(":;") != std::string::npos)
    throw Failure("the loader cannot search " + folder.string() + ", as its path has a colon or a semicolon");
  prepend("LD_LIBRARY_PATH", folder);
}

void preload(const fs::path& file) {
  const bool isSeparable = file.string().find_first_of(": ") != std::string::npos;
  if (isSeparable) addToSearchPath(file.parent_path());
  prepend("LD_PRELOAD", isSeparable ? file.filename() : file);
}

[[noreturn]] void become(std::vector<std::string> arguments) {
  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  execvp(words[0], words.data());
  const int error = errno;
  throw Failure("cannot run '" + arguments[0] + "': " + std::strerror(error),
                error == ENOENT ? Failure::notFound : Failure::cannotExecute);
}

} // namespace

void runProgram(const Launch& launch) {
  for (const auto& [variable, value] : launch.settings) setenv(variable.c_str(), value.c_str(), 1);
  if (launch.settings.contains("GLEANER_SNAPSHOT") || launch.settings.contains("GLEANER_LEAKS"))
    setenv(firstProcessVariable, std::to_string(getpid()).c_str(), 1);
  if (!launch.hasOwnRuntime) preload(library("libgleaner.so"));
  if (launch.replacesBoehm) addToSearchPath(library("gleaner/boehm/libgc.so.1").parent_path());
  become(launch.arguments);
}

void runLayout(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), library("gleaner/gleaner-layout"));
  become(std::move(arguments));
}

} // namespace gleaner::command
