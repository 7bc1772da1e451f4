// gleaner layout: chooses the compile commands, runs the plugin on each (reader), joins what it finds (program), and
// prints that (report).
#include "program.hpp"
#include "reader.hpp"
#include "report.hpp"
#include "clang/Driver/Types.h"
#include "clang/Tooling/JSONCompilationDatabase.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace gleaner::layout {
namespace {

using namespace clang::tooling;
namespace cl = llvm::cl;
namespace fs = llvm::sys::fs;
using Commands = std::vector<CompileCommand>;

constexpr const char* overview = R"(Shows each type that a program allocates, as the collector sees it.

A field is a pointer, a number, or conservative: scanned in case it holds a pointer. One file can have a number scanned
in all, so give every source file of the program.

  gleaner layout app.cpp list.cpp -- -std=c++20 -Iinclude
  gleaner layout -p build --type Node
  gleaner layout -p build --json src/*.cpp
)";

cl::OptionCategory category("Options");
const cl::list<std::string> files(cl::Positional, cl::desc("[source files] [-- compiler flags]"), cl::cat(category));
const cl::opt<std::string>
    databasePath("p", cl::value_desc("path"), cl::cat(category),
                 cl::desc("A compile_commands.json, or its folder. Without source files, all of it is read"));
const cl::opt<std::string> typeFilter("type", cl::value_desc("text"), cl::cat(category),
                                      cl::desc("Show only the types with this in their names"));
const cl::opt<bool> asJson("json", cl::desc("Print JSON"), cl::cat(category));

void say(const llvm::Twine& message) { llvm::errs() << "gleaner layout: " << message << '\n'; }

[[noreturn]] void fail(const llvm::Twine& message) {
  say(message);
  std::exit(EXIT_FAILURE);
}

std::unique_ptr<CompilationDatabase> loadDatabase(std::string path) {
  if (fs::is_directory(path)) path += "/compile_commands.json";
  if (!fs::exists(path))
    fail("there is no " + path + ": CMake writes one if it is configured with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
  std::string error;
  auto database = JSONCompilationDatabase::loadFromFile(path, error, JSONCommandLineSyntax::AutoDetect);
  if (!database) fail(path + " is not a compilation database: " + error);
  return inferTargetAndDriverMode(expandResponseFiles(std::move(database), llvm::vfs::getRealFileSystem()));
}

bool isSource(llvm::StringRef file) {
  namespace types = clang::driver::types;
  const llvm::StringRef extension = llvm::sys::path::extension(file);
  return !extension.empty() && types::isDerivedFromC(types::lookupTypeForExtension(extension.drop_front()));
}

bool usesPlugin(const CompileCommand& command) {
  return llvm::any_of(command.CommandLine, [](llvm::StringRef word) {
    return word.ends_with("gcplugin.so") || word.ends_with("gleaner-c++") || word.ends_with("gleaner-cc");
  });
}

// The runtime knows nothing of code that is built without the plugin. If all of it is, the question is what would be.
Commands allOf(const CompilationDatabase& database) {
  Commands commands = database.getAllCompileCommands();
  llvm::erase_if(commands, [](const CompileCommand& command) { return !isSource(command.Filename); });
  if (llvm::any_of(commands, usesPlugin)) llvm::erase_if(commands, std::not_fn(usesPlugin));
  return commands;
}

Commands chooseCommands(const CompilationDatabase& database) {
  Commands all = allOf(database), chosen;
  if (files.empty()) return all;
  for (const std::string& file : files) {
    if (!fs::exists(file)) fail("there is no " + file);
    if (fs::is_directory(file) || file.ends_with(".json"))
      fail(llvm::Twine(file) + " is not a source file: give a compilation database as -p " + file);
    const Commands commands = database.getCompileCommands(getAbsolutePath(file));
    if (commands.empty()) fail(file + " is not in the compilation database");
    const auto withPlugin = llvm::find_if(commands, usesPlugin);
    chosen.push_back(withPlugin == commands.end() ? commands.front() : *withPlugin);
  }
  if (chosen.size() < all.size())
    say("reading " + llvm::Twine(chosen.size()) + " of " + llvm::Twine(all.size()) +
        " units; the others may have more fields scanned");
  return chosen;
}

std::vector<Unit> readUnits(const Commands& commands, const std::string& headers) {
  for (const CompileCommand& command : commands)
    if (!fs::is_directory(command.Directory))
      fail("there is no folder " + command.Directory + ", in which to compile " + command.Filename);
  std::vector<std::optional<Unit>> results(commands.size());
  llvm::DefaultThreadPool pool;
  for (std::size_t index = 0; index < commands.size(); ++index)
    pool.async([&, index] { results[index] = readUnit(commands[index], headers); });
  pool.wait();
  std::vector<Unit> units;
  for (auto [command, result] : llvm::zip(commands, results)) {
    if (!result) fail(command.Filename + " does not compile, and the answer depends on every unit");
    if (const auto& [file, line] = result->ownOperatorNew; !file.empty())
      say(file + ":" + llvm::Twine(line) + " replaces operator new, so new and containers get none of these layouts");
    units.push_back(std::move(*result));
  }
  return units;
}

void run(int count, const char** arguments) {
  const std::string self = fs::getMainExecutable(arguments[0], nullptr);
  arguments[0] = "gleaner layout";
  std::string error;
  std::unique_ptr<CompilationDatabase> database =
      FixedCompilationDatabase::loadFromCommandLine(count, arguments, error);
  if (!error.empty()) fail(llvm::StringRef(error).trim());
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter([](llvm::raw_ostream& out) { out << "gleaner " GLEANER_VERSION "\n"; });
  cl::ParseCommandLineOptions(count, arguments, overview);
  if (files.empty() && databasePath.empty()) fail("give source files, or a compilation database with -p: see --help");
  if (database && !databasePath.empty()) fail("give either -p or flags after --, not both");
  if (!databasePath.empty()) database = loadDatabase(databasePath);
  if (!database) database = std::make_unique<FixedCompilationDatabase>(".", std::vector<std::string>());

  const std::string headers = (llvm::sys::path::parent_path(self) + "/compilers/include").str();
  std::vector<AllocatedType> types = judge(readUnits(chooseCommands(*database), headers));
  std::erase_if(types, [](const AllocatedType& type) { return !llvm::StringRef(type.name).contains(typeFilter); });
  if (types.empty())
    say(typeFilter.empty() ? "no type is allocated" : "no allocated type has '" + typeFilter + "' in its name");
  (asJson ? writeJson : writeText)(llvm::outs(), types);
}

} // namespace
} // namespace gleaner::layout

int main(int count, const char** arguments) {
  const llvm::InitLLVM llvm(count, arguments);
  gleaner::layout::run(count, arguments);
}
