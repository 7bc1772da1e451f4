// Recognises the expressions that allocate a known type. Whatever this misses is still collected, conservatively: see
// emit/expand_allocations.cpp.
#pragma once

#include <optional>

#include "model/layout.hpp"
#include "clang/AST/Decl.h"
#include "clang/AST/Expr.h"

namespace gleaner::analysis {

struct AllocationSite {
  clang::Expr* expression;          // A new-expression or a call.
  clang::FunctionDecl* operatorNew; // Null for the malloc family.
  clang::QualType element;
  model::Request request;
};

// `statement` is part of `definition`. For the malloc family it is the cast of the call's result.
std::optional<AllocationSite> allocationAt(clang::Stmt& statement, const clang::ValueDecl& definition);

} // namespace gleaner::analysis
