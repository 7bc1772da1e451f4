#include "reader.hpp"

#include "analysis/library_rules.hpp"
#include "analysis/statements.hpp"
#include "fields.hpp"
#include "plugin.hpp"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace gleaner::layout {
namespace {

using namespace clang;

const FunctionDecl* definitionOf(const Decl& decl) {
  return isa<FunctionDecl>(decl) ? cast<FunctionDecl>(decl).getDefinition() : nullptr;
}

void forEachCall(const FunctionDecl& caller, llvm::function_ref<void(const CallExpr&, const FunctionDecl&)> visit) {
  analysis::forEachStatement(const_cast<FunctionDecl&>(caller), [&](Stmt*& slot) {
    const auto* call = dyn_cast<CallExpr>(analysis::unwrapped(slot));
    if (call && call->getDirectCallee()) visit(*call, *call->getDirectCallee());
  });
}

bool allocatesBytes(const FunctionDecl& function) {
  if (function.isReplaceableGlobalAllocationFunction()) return function.getReturnType()->isPointerType();
  return function.isExternC() &&
         analysis::hasName(function, {"malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "memalign",
                                      "posix_memalign", "gleaner_malloc", "gleaner_calloc", "GC_malloc"});
}

// The character type if this is the function by which libstdc++'s string or wstring allocates, or a null type. The IR
// pass replaces it: see emit/prepare_allocations.cpp.
QualType textCreatedBy(const Decl& decl) {
  const auto* method = dyn_cast<CXXMethodDecl>(&decl);
  if (!method || !analysis::hasName(*method, {"_M_create"}) || !analysis::isStringMember(*method)) return {};
  const TemplateArgumentList& arguments = cast<ClassTemplateSpecializationDecl>(method->getParent())->getTemplateArgs();
  const QualType character = arguments[0].getAsType();
  const bool isStandard = llvm::all_of(arguments.asArray().drop_front(), [](const TemplateArgument& argument) {
    const RecordDecl* record = argument.getAsType()->getAsRecordDecl();
    return record && record->isInStdNamespace();
  });
  return isStandard && (character == decl.getASTContext().CharTy || character->isWideCharType()) ? character
                                                                                                 : QualType();
}

// Whether this is where std::allocator<char> allocates, and nothing but a string uses that.
bool servesOnlyText(const ValueDecl& definition, const analysis::UnitFlows& unit) {
  const auto* allocate = dyn_cast<FunctionDecl>(&definition);
  const QualType element = allocate ? analysis::allocatorElement(*allocate) : QualType();
  if (element.isNull() || !element->isAnyCharacterType()) return false;
  const auto isAllocate = [&](const FunctionDecl& function) {
    return analysis::hasName(function, {"allocate", "_S_allocate"}) && analysis::isInLibrary(function) &&
           definition.getASTContext().hasSameType(function.getReturnType(), allocate->getReturnType());
  };
  bool servesText = false, servesOthers = false;
  for (const Decl* decl : unit.used()) {
    const FunctionDecl* caller = definitionOf(*decl);
    if (!caller || isAllocate(*caller)) continue;
    forEachCall(*caller, [&](const CallExpr&, const FunctionDecl& callee) {
      if (isAllocate(callee)) (textCreatedBy(*caller).isNull() ? servesOthers : servesText) = true;
    });
  }
  return servesText && !servesOthers;
}

class Recorder final : public Observer {
public:
  Unit unit;

  void noteSite(const analysis::AllocationSite& site, const ValueDecl& definition, SourceLocation usersLocation,
                const model::Layout& element) override {
    sites_.push_back({site.element, &definition, usersLocation, element});
    typedCalls_.insert(site.expression);
  }

  void finish(analysis::Keys& keys, analysis::TypeLayouts&, const analysis::UnitFlows& found,
              ArrayRef<abi::Flow> flows) override {
    unit.flows = flows;
    for (std::size_t index = 0; index < flows.size(); ++index) {
      const Stmt* origin = found.originOf(index);
      unit.origins.push_back(locate(origin ? origin->getBeginLoc() : SourceLocation()));
    }
    for (const Site& site : sites_) {
      if (!found.used().contains(site.definition->getCanonicalDecl()) || servesOnlyText(*site.definition, found))
        continue;
      AllocatedType& type = unit.types.emplace_back(describe(*context_, keys, site.element, site.layout));
      // Some of a library's templates are instantiated on no line of the program's.
      if (!analysis::isInLibrary(*site.definition) || !context_->getSourceManager().isInSystemHeader(site.location))
        type.sites.insert(locate(site.location));
    }
    for (const Decl* decl : found.used()) {
      if (const QualType character = textCreatedBy(*decl); !character.isNull())
        unit.types.push_back(describeText(*context_, character));
      if (const FunctionDecl* function = definitionOf(*decl); function && !analysis::isInLibrary(*function))
        addUntyped(*function);
    }
  }

  void begin(const ASTContext& context) { context_ = &context; }

private:
  struct Site {
    QualType element;
    const ValueDecl* definition;
    SourceLocation location;
    model::Layout layout;
  };

  void addUntyped(const FunctionDecl& function) {
    if (function.getOverloadedOperator() == OO_New && function.isReplaceableGlobalAllocationFunction())
      unit.ownOperatorNew = locate(function.getLocation());
    forEachCall(function, [&](const CallExpr& call, const FunctionDecl& callee) {
      if (allocatesBytes(callee) && !typedCalls_.contains(&call))
        unit.types.emplace_back(describeUntyped()).sites.insert(locate(call.getBeginLoc()));
    });
  }

  Location locate(SourceLocation location) const {
    const SourceManager& sources = context_->getSourceManager();
    const PresumedLoc at = sources.getPresumedLoc(location);
    if (at.isInvalid()) return {};
    SmallString<128> path(at.getFilename());
    sources.getFileManager().makeAbsolutePath(path);
    llvm::sys::path::remove_dots(path, true);
    return {path.str().str(), at.getLine()};
  }

  const ASTContext* context_ = nullptr;
  std::vector<Site> sites_;
  llvm::DenseSet<const Expr*> typedCalls_;
};

class Action : public ASTFrontendAction {
public:
  explicit Action(Recorder& recorder) : recorder_(recorder) {}

protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef) override {
    recorder_.begin(compiler.getASTContext());
    return makeConsumer(compiler, Work::all, {}, &recorder_);
  }

private:
  Recorder& recorder_;
};

// One command, as ClangTool takes it.
class Job : public tooling::CompilationDatabase, public tooling::FrontendActionFactory {
public:
  tooling::CompileCommand command;
  Recorder recorder;

  std::vector<tooling::CompileCommand> getCompileCommands(StringRef) const override { return {command}; }
  std::unique_ptr<FrontendAction> create() override { return std::make_unique<Action>(recorder); }
};

// The plugin is linked in. A precompiled header would hide its allocations, so its source is read instead.
std::vector<std::string> adjusted(ArrayRef<std::string> given, const std::string& headers) {
  std::vector<std::string> arguments{GLEANER_CLANG, "-resource-dir",     GLEANER_CLANG_RESOURCES, "-D__COLLECTING=1",
                                     "-w",          "-isystem" + headers};
  for (std::size_t index = 1; index < given.size(); ++index)
    if (given[index] == "-Xclang" && index + 1 < given.size() && given[index + 1] == "-include-pch")
      index += 3;
    else if (!StringRef(given[index]).starts_with("-fplugin"))
      arguments.push_back(given[index]);
  return arguments;
}

} // namespace

std::optional<Unit> readUnit(tooling::CompileCommand command, const std::string& headers) {
  Job job;
  job.command = std::move(command);
  job.command.CommandLine = adjusted(job.command.CommandLine, headers);
  // A file system of its own has a working directory of its own.
  tooling::ClangTool tool(job, job.command.Filename, std::make_shared<PCHContainerOperations>(),
                          llvm::vfs::createPhysicalFileSystem());
  tool.setPrintErrorMessage(false);
  return tool.run(&job) == 0 ? std::optional(std::move(job.recorder.unit)) : std::nullopt;
}

} // namespace gleaner::layout
