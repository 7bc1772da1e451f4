// The keys that stand for types, fields and functions in every translation unit, whether it is C or C++.
#pragma once

#include <memory>

#include "gleaner/abi/descriptor.hpp"
#include "clang/AST/Mangle.h"
#include "llvm/ADT/DenseMap.h"

namespace gleaner::analysis {

class Keys {
public:
  explicit Keys(clang::ASTContext& context) : context_(context) {}

  // Where two of these coincide, more is scanned than need be.
  abi::Key of(clang::QualType type);
  abi::Key of(const clang::NamedDecl& decl);
  abi::Key of(clang::SourceLocation location) const;
  static abi::Key of(llvm::StringRef text, abi::Key within = 0);
  static abi::Key combine(abi::Key first, abi::Key second);
  static abi::Key ofFunctionPointers() { return of("pointers to functions"); }
  static abi::Key ofText() { return of("the characters of a string"); }

  // Of a destructor or a trace function. These have to differ.
  abi::Key ofFunction(const clang::CXXMethodDecl& function);

private:
  abi::Key compute(const clang::NamedDecl& decl);
  abi::Key of(llvm::ArrayRef<clang::TemplateArgument> arguments);

  clang::ASTContext& context_;
  std::unique_ptr<clang::MangleContext> mangler_;
  llvm::DenseMap<const clang::Decl*, abi::Key> known_;
};

} // namespace gleaner::analysis
