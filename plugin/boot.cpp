// Registers the plugin with the compiler that loads it.
#include <memory>

#include "checks/messages.hpp"
#include "emit/passes.hpp"
#include "plugin.hpp"
#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/FrontendTool/Utils.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace gleaner {
namespace {

using namespace clang;

// Clang has overwritten the requested action by now. Only the recorded command line still has it.
bool restoreRequestedAction(CompilerInstance& compiler) {
  const auto arguments = llvm::map_to_vector(compiler.getCodeGenOpts().CommandLineArgs,
                                             [](const std::string& argument) { return argument.c_str(); });
  if (arguments.empty()) {
    checks::report(compiler.getDiagnostics(), {}, checks::message::noCommandLine);
    return false;
  }
  CompilerInvocation requested;
  if (!CompilerInvocation::CreateFromArgs(requested, arguments, compiler.getDiagnostics())) return false;
  compiler.getFrontendOpts().ProgramAction = requested.getFrontendOpts().ProgramAction;
  compiler.getFrontendOpts().ActionName = requested.getFrontendOpts().ActionName;
  return true;
}

bool checkSanitizers(CompilerInstance& compiler) {
  using Kind = SanitizerKind;
  if (!compiler.getLangOpts().Sanitize.hasOneOf(Kind::Address | Kind::HWAddress | Kind::Leak | Kind::Memory |
                                                Kind::Thread))
    return true;
  checks::report(compiler.getDiagnostics(), {}, checks::message::sanitizer);
  return false;
}

// The runtime wraps functions of the C library and calls the originals, which a static link would leave out.
bool checkLinking(CompilerInstance& compiler) {
  if (compiler.getLangOpts().Static) checks::report(compiler.getDiagnostics(), {}, checks::message::staticLink);
  return !compiler.getLangOpts().Static;
}

// Only the compiler lets a plugin replace its action: clangd and clang-tidy do not.
constinit Work work = Work::checksOnly;

// Defines __COLLECTING and adds the passes in every job of the compiler. An ordinary plugin action does not run under
// -E or on the IR that -save-temps feeds back, so this one takes the main action's place, edits the options, and then
// runs the action that it displaced.
class BootAction : public PluginASTAction {
public:
  ActionType getActionType() override { return ReplaceAction; }
  bool ParseArgs(const CompilerInstance&, const std::vector<std::string>&) override { return true; }

protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance&, StringRef) override { return nullptr; }

  bool PrepareToExecuteAction(CompilerInstance& compiler) override {
    if (!checkSanitizers(compiler) || !checkLinking(compiler) || !restoreRequestedAction(compiler)) return false;
    compiler.getPreprocessorOpts().addMacroDef("__COLLECTING=1");
    compiler.getCodeGenOpts().PassBuilderCallbacks.emplace_back(emit::registerPasses);
    work = Work::all;
    requested_ = CreateFrontendAction(compiler);
    return requested_ && requested_->PrepareToExecute(compiler);
  }

  // Returning false skips this action's own run. The exit status comes from the count of errors.
  bool BeginInvocation(CompilerInstance& compiler) override {
    if (requested_->BeginSourceFile(compiler, getCurrentInput())) {
      llvm::consumeError(requested_->Execute()); // As Clang's own driver of actions does.
      requested_->EndSourceFile();
    }
    return false;
  }

private:
  std::unique_ptr<FrontendAction> requested_;
};

const FrontendPluginRegistry::Add<BootAction> boot("gcboot", "sets up every job for Gleaner");

class Action : public PluginASTAction {
public:
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance& compiler, const std::vector<std::string>& arguments) override {
    for (const std::string& argument : arguments)
      if (argument == "remarks" || argument == "strict")
        (argument == "remarks" ? options_.remarks : options_.strict) = true;
      else
        checks::report(compiler.getDiagnostics(), {}, checks::message::unknownArgument) << argument;
    return true;
  }

protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef) override {
    return makeConsumer(compiler, work, options_);
  }

private:
  checks::PrecisionOptions options_;
};

const FrontendPluginRegistry::Add<Action> registration("gc", "emits Gleaner's descriptors");

} // namespace
} // namespace gleaner
