// Recognises the expressions that allocate a known type. Whatever this misses is still collected, conservatively: see
// emit/expand_allocations.cpp.
#pragma once

#include <optional>

#include "model/layout.hpp"
#include "clang/AST/Decl.h"
#include "clang/AST/ExprCXX.h"

namespace gleaner::analysis {

struct AllocationSite {
  clang::Expr* expression;          // A new-expression or a call.
  clang::FunctionDecl* operatorNew; // Null for the malloc family.
  clang::QualType element;
  model::Request request;
};

// `statement` is part of `definition`. For the malloc family it is the cast of the call's result.
std::optional<AllocationSite> allocationAt(clang::Stmt& statement, const clang::ValueDecl& definition);

// Whether this is `new (GC) T`, or a `new` of a class derived from Boehm's `gc`. It must have an operator.
bool isBoehmNew(const clang::ASTContext& context, const clang::CXXNewExpr& expression);

} // namespace gleaner::analysis
