// The gleaner command's arguments. Each subcommand's work is in a file of its own.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <cstdio>
#include <limits>
#include <string>
#include <string_view>

#include "base/options.hpp"
#include "failure.hpp"
#include "heap/commands.hpp"
#include "launch.hpp"

namespace gleaner::command {
namespace {

void addSetting(CLI::App& run, const Variable& variable, Launch& launch) {
  const std::string flag = std::string("--") + variable.flag;
  const std::string help = std::string(variable.help) + " [" + variable.name + "]";
  if (!variable.expected) {
    const auto set = [&](std::int64_t count) { launch.settings[variable.name] = count > 0 ? "1" : "0"; };
    run.add_flag_function(flag, set, help);
    return;
  }
  const auto set = [&, flag](const std::string& text) {
    if (Options scratch; !variable.apply(scratch, text))
      throw CLI::ValidationError(flag, "'" + text + "' is not " + variable.expected);
    launch.settings[variable.name] = text;
  };
  run.add_option_function<std::string>(flag, set, help)->type_name("VALUE");
}

void addRun(CLI::App& app, Launch& launch) {
  CLI::App& run = *app.add_subcommand("run", "Run a program on Gleaner, with settings as flags");
  run.footer("The runtime is preloaded as the program's malloc. Its children inherit that, and the settings.\n"
             "A switch also takes a value, as in --tracking=0.\n"
             "Example: gleaner run --leaks --heap-limit 512M -- ./server --port 8080");
  for (const Variable& variable : allVariables()) addSetting(run, variable, launch);
  run.add_flag("--boehm", launch.replacesBoehm, "Also stand in for Boehm's collector, libgc.so.1");
  run.add_flag("--no-preload", launch.hasOwnRuntime, "For a program that has libgleaner.a linked in");
  run.add_option("program", launch.arguments, "The program and its arguments")->required()->type_name("");
  run.positionals_at_end();
  run.callback([&] { runProgram(launch); });
}

void addHeap(CLI::App& app, heap::Query& query) {
  CLI::App& heap = *app.add_subcommand("heap", "Read heap snapshots")->require_subcommand(1);
  heap.footer("A snapshot comes from gc::write_snapshot(path), or from gleaner run --snapshot PATH.");
  const auto addFile = [](CLI::App& command, const char* name, std::string& path, const char* help) {
    command.add_option(name, path, help)->required()->type_name("");
  };
  const auto addRows = [&](CLI::App& command) {
    command.add_option("-n,--rows", query.rows, "The most types to show, or 0 for all")
        ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""))
        ->capture_default_str();
  };

  CLI::App& top = *heap.add_subcommand("top", "Show the count, size and retained size of each type");
  top.footer("Sizes are in bytes. A type retains what would be freed along with each of its objects.");
  addFile(top, "FILE", query.path, "The snapshot");
  addRows(top);
  top.callback([&] { heap::showTop(query); });

  CLI::App& why = *heap.add_subcommand("why", "Show the shortest path from a root to an object of a type");
  why.footer("Paths from variables come before those from stacks.\n"
             "An edge marked (conservative) may be a number or a leftover that only looks like a pointer.");
  addFile(why, "FILE", query.path, "The snapshot");
  addFile(why, "TYPE", query.type, "The type as `top` shows it, or enough of that to tell it apart");
  why.callback([&] { heap::showWhy(query); });

  CLI::App& diff = *heap.add_subcommand("diff", "Show which types grew and shrank between two snapshots");
  addFile(diff, "OLD", query.oldPath, "The earlier snapshot");
  addFile(diff, "NEW", query.path, "The later one");
  addRows(diff);
  diff.callback([&] { heap::showDiff(query); });
}

int run(int count, char** arguments) {
  // That program has options of its own, and links Clang's libraries, which are slow to load.
  if (count > 1 && arguments[1] == std::string_view("layout")) runLayout({arguments + 2, arguments + count});

  CLI::App app("Gleaner, a precise garbage collector for C++ and C", "gleaner");
  app.set_version_flag("--version", "gleaner " GLEANER_VERSION);
  app.require_subcommand(1);
  app.failure_message([](const CLI::App* failed, const CLI::Error& error) {
    const bool isBare = dynamic_cast<const CLI::RequiredError*>(&error);
    return std::string("gleaner: ") + error.what() + "\n" + (isBare ? failed->help() : "");
  });
  Launch launch;
  heap::Query query;
  addRun(app, launch);
  addHeap(app, query);
  app.add_subcommand("layout", "Show each allocated type as the collector sees it");
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : Failure::misuse;
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout)) throw Failure("cannot write the output");
  return 0;
}

} // namespace
} // namespace gleaner::command

int main(int count, char** arguments) {
  try {
    return gleaner::command::run(count, arguments);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gleaner: %s\n", error.what());
    const auto* failure = dynamic_cast<const gleaner::command::Failure*>(&error);
    return failure ? failure->status : EXIT_FAILURE;
  }
}
