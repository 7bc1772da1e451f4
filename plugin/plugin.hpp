// The plugin's work on a translation unit, for the compiler and for tools.
#pragma once

#include <memory>

#include "analysis/allocation_sites.hpp"
#include "checks/precision.hpp"

namespace clang {
class ASTConsumer;
class CompilerInstance;
} // namespace clang

namespace gleaner {

// Is told what goes into the object file, as long as the unit has no error.
class Observer {
public:
  virtual void noteSite(const analysis::AllocationSite& site, const clang::ValueDecl& definition,
                        clang::SourceLocation usersLocation, const model::Layout& element) = 0;
  virtual void finish(analysis::Keys& keys, analysis::TypeLayouts& layouts, const analysis::UnitFlows& unit,
                      llvm::ArrayRef<abi::Flow> flows) = 0;

protected:
  ~Observer() = default;
};

// Editors and linters get the errors and the answers to gc::is_no_collect, and keep the program as it was written.
enum class Work : bool { checksOnly, all };

std::unique_ptr<clang::ASTConsumer> makeConsumer(clang::CompilerInstance& compiler, Work work,
                                                 checks::PrecisionOptions options, Observer* observer = nullptr);

} // namespace gleaner
