// Finds the expressions that allocate a known type from the global operator new. Whatever this misses is still
// collected, conservatively: see emit/expand_allocations.cpp.
#pragma once

#include "model/layout.hpp"
#include "clang/AST/Decl.h"
#include "clang/AST/Expr.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace gleaner::analysis {

struct AllocationSite {
  // Where the parent keeps a call to __builtin_operator_new. Null for a new-expression, which is changed in place.
  clang::Stmt** callSlot;
  clang::Expr* expression;
  clang::FunctionDecl* operatorNew;
  clang::QualType element;
  model::Request request;
};

// Visits the sites in a declaration and all that it contains, apart from templates.
void forEachAllocationSite(clang::Decl& decl, llvm::function_ref<void(const AllocationSite&)> visit);

} // namespace gleaner::analysis
