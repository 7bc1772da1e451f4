// A typed pointer may be moved out of its object and kept there, as the base of an array that is indexed from 1 is.
// Pointers move all the time, so the running program checks only those that are not visibly cursors.
#pragma once

#include "model/flow_graph.hpp"
#include "clang/AST/Expr.h"
#include "llvm/ADT/DenseSet.h"

namespace gleaner::analysis {

// Visits each pointer that a statement or a constructor's initialisers put somewhere, with the variable, field,
// parameter or returning function that gets it. That is null for an element.
using PointerCopy = llvm::function_ref<void(const clang::ValueDecl* target, const clang::Expr* value)>;
void forEachPointerCopy(const clang::Stmt& statement, const clang::ValueDecl& definition, PointerCopy visit);
void forEachPointerCopy(const clang::ValueDecl& definition, PointerCopy visit);

// The arithmetic in such a value that is worth a check, unless the target is a cursor.
llvm::SmallVector<const clang::Expr*, 2> movesIn(const clang::ValueDecl* target, const clang::Expr* value);

class MovedPointers {
public:
  explicit MovedPointers(const clang::ASTContext& context) : context_(context) {}

  void visit(const clang::ValueDecl& definition);
  void visit(clang::Stmt* slot, const clang::ValueDecl& definition);
  void finish(model::FlowGraph& graph);

private:
  struct Move {
    const clang::ValueDecl* target;
    abi::Key exposure;
    std::optional<llvm::APSInt> distance;
  };

  void visitCopy(const clang::ValueDecl* target, const clang::Expr* value);
  void countUses(const clang::Stmt& statement);
  void spreadCursors();
  bool isOfCursor(const Move& move) const;

  const clang::ASTContext& context_;
  const clang::Stmt* slot_ = nullptr; // The statement being visited, with its notes.
  std::vector<Move> moves_;
  llvm::DenseSet<const clang::Decl*> cursors_, compared_, readAtZero_;
  llvm::DenseMap<const clang::Decl*, int> otherUses_; // Of a variable: neither a plain read, nor a plain copy into it.
  llvm::DenseMap<const clang::Decl*, llvm::SmallVector<const clang::Decl*, 1>> sourcesOfCopy_;
  llvm::DenseMap<const clang::Decl*, const clang::Decl*> fieldOfParameter_;
};

} // namespace gleaner::analysis
