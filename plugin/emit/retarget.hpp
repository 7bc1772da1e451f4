// Points allocation sites at typed allocators.
#pragma once

#include "analysis/allocation_sites.hpp"
#include "analysis/type_layouts.hpp"
#include "llvm/ADT/StringMap.h"

namespace gleaner::emit {

class Retargeter {
public:
  explicit Retargeter(clang::ASTContext& context) : context_(context), layouts_(context) {}

  void retarget(const analysis::AllocationSite& site);

private:
  std::string descriptorOf(const analysis::AllocationSite& site);
  clang::FunctionDecl* makeTypedAllocator(const clang::FunctionDecl& original, llvm::StringRef symbol);
  clang::Expr* makeCall(clang::FunctionDecl& callee, clang::CallExpr& original);

  clang::ASTContext& context_;
  analysis::TypeLayouts layouts_;
  llvm::StringMap<clang::FunctionDecl*> allocators_; // By symbol.
};

} // namespace gleaner::emit
