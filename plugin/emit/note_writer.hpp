// Puts notes into the AST. analysis/notes.hpp says what they are.
#pragma once

#include "analysis/notes.hpp"
#include "gleaner/abi/descriptor.hpp"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "llvm/ADT/DenseMap.h"

namespace gleaner::emit {

// A call of a function with no conversion of its arguments.
clang::Expr* makeCall(clang::ASTContext& context, clang::FunctionDecl& callee, llvm::ArrayRef<clang::Expr*> arguments,
                      clang::SourceLocation location);

// A function that no lookup finds, under a symbol of its own.
clang::FunctionDecl* declareFunction(clang::ASTContext& context, clang::DeclarationName name, clang::QualType type,
                                     llvm::StringRef symbol);

class NoteWriter {
public:
  explicit NoteWriter(clang::ASTContext& context) : context_(context) {}

  // Notes count towards the limits of constant evaluation.
  static void allowForNotes(clang::LangOptions& options);

  struct Details {
    std::uint64_t number = 0;
    llvm::StringRef text = {};
    llvm::ArrayRef<clang::Expr*> extras = {};
  };

  // These do nothing if such a note is there already. The expression is a scalar prvalue.
  void around(clang::Stmt*& slot, analysis::Note kind, const Details& details);
  void atStartOf(clang::CXXMethodDecl& function, analysis::Note kind, const Details& details);
  void after(clang::DeclStmt& statement, clang::VarDecl& variable, analysis::Note kind, const Details& details);

  // An extra for a note, which gives the IR pass the symbol of a function.
  clang::Expr* mention(clang::CXXMethodDecl& function, abi::Key key, clang::SourceLocation location);

  // An array for the IR pass to find.
  clang::VarDecl* defineBytes(llvm::StringRef symbol, llvm::StringRef bytes);

private:
  clang::Expr* make(clang::Expr& value, analysis::Note kind, const Details& details);
  clang::FunctionDecl& noteFunction(clang::QualType type);
  clang::FunctionDecl* declarePredicate(llvm::StringRef name);
  clang::VarDecl* declareVariable(llvm::StringRef symbol, clang::QualType type, clang::StorageClass storage);
  clang::Expr* integer(std::uint64_t value) const;
  clang::StringLiteral* literal(llvm::StringRef text) const;

  clang::ASTContext& context_;
  llvm::DenseMap<clang::QualType, clang::FunctionDecl*> noteFunctions_;
  clang::FunctionDecl *never_ = nullptr, *isConstantEvaluated_ = nullptr;
};

} // namespace gleaner::emit
