// Walks the code in declarations.
#pragma once

#include "clang/AST/Expr.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace gleaner::analysis {

// Visits the function definitions and variables in a declaration and all that it contains, apart from templates.
void forEachDefinition(clang::Decl& decl, llvm::function_ref<void(clang::ValueDecl&)> visit);

// Visits the place where each evaluated statement of a definition is kept, parents first. The visitor may put a note
// there, or around a child. A lambda's body is a definition of its own.
void forEachStatement(clang::ValueDecl& definition, llvm::function_ref<void(clang::Stmt*& slot)> visit);

// Visits the fields of an aggregate with the values that a list gives them.
void forEachField(clang::QualType type, const clang::FieldDecl* unionField, llvm::ArrayRef<clang::Expr*> values,
                  llvm::function_ref<void(const clang::FieldDecl&, const clang::Expr*)> visit);

inline clang::Stmt*& operandOf(clang::Stmt& statement, int index) { return *std::next(statement.child_begin(), index); }

// With the hidden ones through which a structured binding takes a tuple apart.
llvm::SmallVector<clang::VarDecl*, 2> variablesOf(const clang::DeclStmt& statement);

// The statement itself, or what it stands for if it is a default argument, a default initialiser or a note.
clang::Stmt* unwrapped(clang::Stmt* statement);

// The same, and also without parentheses and casts that do not change the representation.
const clang::Expr* withoutCasts(const clang::Expr* expression);

// The same, without any cast.
const clang::Expr* withoutConversions(const clang::Expr* expression);

// What an expression points to, without such casts. Null if it is no pointer.
inline clang::QualType pointeeOf(const clang::Expr* pointer) {
  return withoutCasts(pointer)->getType()->getPointeeType();
}

// The variable or field that an expression reads or steps, or null.
const clang::ValueDecl* variableOf(const clang::Expr* expression);

// All that it names. The owner of `a.b` is `a`.
enum class Owners : bool { excluded, included };
llvm::SmallVector<const clang::ValueDecl*> variablesIn(const clang::Stmt& statement, Owners owners = Owners::excluded);

// `+` for both `+` and `+=`, and so on.
clang::BinaryOperatorKind arithmeticOf(const clang::BinaryOperator& operation);

} // namespace gleaner::analysis
