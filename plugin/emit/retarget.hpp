// Gives allocation sites their descriptors.
#pragma once

#include "analysis/allocation_sites.hpp"
#include "analysis/type_layouts.hpp"
#include "emit/note_writer.hpp"
#include "llvm/ADT/StringMap.h"

namespace gleaner::emit {

class Retargeter {
public:
  Retargeter(clang::ASTContext& context, analysis::TypeLayouts& layouts, NoteWriter& notes)
      : context_(context), layouts_(layouts), notes_(notes) {}

  // `slot` holds the statement at which the site was found. Returns the layout of an element.
  model::Layout retarget(clang::Stmt*& slot, const analysis::AllocationSite& site);

private:
  clang::FunctionDecl* makeTypedAllocator(const clang::FunctionDecl& original, llvm::StringRef symbol);

  clang::ASTContext& context_;
  analysis::TypeLayouts& layouts_;
  NoteWriter& notes_;
  llvm::StringMap<clang::FunctionDecl*> allocators_; // By symbol.
};

} // namespace gleaner::emit
