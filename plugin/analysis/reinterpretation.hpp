// Finds where a program takes a number, or memory of one type, for a pointer or for another type.
#pragma once

#include "analysis/value_flows.hpp"

namespace gleaner::analysis {

bool isOfLocalUnion(const clang::MemberExpr& member);

// A local variable that has yet to be given a value.
bool isBlank(const clang::Expr& object);

class Reinterpretation {
public:
  Reinterpretation(clang::ASTContext& context, Places& places, ValueFlows& values, model::FlowGraph& graph)
      : context_(context), places_(places), values_(values), graph_(graph) {}

  // The standard library's casts of pointers only undo its own.
  void visit(const clang::Stmt& statement, bool isInLibrary);

private:
  using Kind = model::FlowGraph::Kind;

  void visitCast(const clang::CastExpr& conversion, bool isInLibrary);
  void visitReferenceCast(clang::QualType type, const clang::Expr* object);
  void visitPointerCast(clang::QualType pointee, const clang::Expr* pointer);
  void visitUnionMember(const clang::MemberExpr& member);
  void visitHalves(const clang::FieldDecl& member, Place word);
  llvm::SmallVector<Place> numbersIn(const clang::FieldDecl& member);
  void visitRetypedObject(clang::QualType actual, clang::QualType seenAs, const clang::Expr* object);
  void visitPlacement(clang::QualType type, const clang::Expr* address);
  void visitSum(const clang::Expr* expression, bool isRetyped);

  // These are in half_flows.cpp.
  void visitSplitting(const clang::Stmt& statement);
  void visitSplittingCast(const clang::CastExpr& conversion);
  void visitSplittingCopy(const clang::Expr* destination, const clang::Expr* source);
  void joinHalves(Place halves);
  void visitPatchingMember(const clang::FieldDecl& member);
  void visitPatchingCast(clang::QualType actual, clang::QualType seenAs, const clang::Expr* object);
  void patchPointer();

  // The rest is in memory_views.cpp.
  void visitCopy(const clang::Expr* destination, const clang::Expr* source);
  void visitUntypedCopy(const clang::Expr* destination, const clang::Expr* source);
  void visitCopyOfBytes(const clang::Expr* typed, const clang::Expr* untyped, bool isToBytes);
  void visitWritableView(clang::QualType type, const clang::Expr* address);
  void store(llvm::ArrayRef<Place> numbers, const clang::Expr* address);
  void storePieces(Place memory, const clang::Expr* address);
  void load(llvm::ArrayRef<Place> numbers, const clang::Expr* address);
  void loadRaw(const clang::Expr* address);
  void view(clang::QualType type, const clang::Expr* pointer);
  void overlay(clang::QualType type, clang::QualType actual, llvm::ArrayRef<Place> source);
  void read(clang::QualType type, clang::QualType sourceType, llvm::ArrayRef<Place> source);
  void retarget(clang::QualType first, clang::QualType second);
  llvm::SmallVector<Place> placesAt(const clang::Expr* pointer);
  llvm::SmallVector<Place> placesIn(const clang::Expr* object);
  llvm::SmallVector<Place> narrowPartsOf(clang::QualType type, Place own);

  clang::ASTContext& context_;
  Places& places_;
  ValueFlows& values_;
  model::FlowGraph& graph_;
  llvm::DenseSet<std::pair<const clang::FieldDecl*, unsigned>> unions_;
  llvm::DenseSet<const clang::Expr*> writtenWhole_; // Their addresses go to placement new.
};

} // namespace gleaner::analysis
