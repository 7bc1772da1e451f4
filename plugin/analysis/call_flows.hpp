// The flows into and out of functions, atomic operations and assembly.
#pragma once

#include "analysis/value_flows.hpp"
#include "llvm/ADT/MapVector.h"

namespace gleaner::analysis {

class CallFlows {
public:
  CallFlows(clang::ASTContext& context, Places& places, ValueFlows& values, model::FlowGraph& graph)
      : context_(context), places_(places), values_(values), graph_(graph) {}

  // Joins a definition to the calls that do not name it.
  void define(const clang::FunctionDecl& function);

  // Calls through `caller` may reach the function.
  void link(Callee caller, const clang::FunctionDecl& function) { link(caller, places_.direct(function), function); }

  void visit(const clang::Stmt& statement, const clang::ValueDecl& definition);
  void visitArguments(Callee callee, const clang::FunctionProtoType* type,
                      llvm::ArrayRef<const clang::Expr*> arguments);

  llvm::MapVector<std::uint64_t, const clang::CallExpr*> importedResults;

private:
  using Kind = model::FlowGraph::Kind;

  void link(Callee caller, Callee own, const clang::FunctionDecl& function);
  void visitCallbacks(llvm::ArrayRef<const clang::Expr*> arguments);
  void visitIntrinsic(const clang::CallExpr& call, llvm::StringRef name);
  void visitCall(const clang::CallExpr& call, const clang::ValueDecl& definition);
  void visitSharedCall(const clang::CallExpr& call, Callee callee, llvm::ArrayRef<const clang::Expr*> arguments);
  void visitImportedCall(const clang::CallExpr& call, Callee callee, llvm::ArrayRef<const clang::Expr*> arguments);
  void visitVariadicMacro(const clang::CallExpr& call, const clang::ValueDecl& definition);
  void visitName(const clang::DeclRefExpr& name);
  void visitMember(const clang::ValueDecl& member);
  void visitCast(const clang::CastExpr& conversion);
  void visitAtomic(const clang::Expr* object, llvm::ArrayRef<const clang::Expr*> operands);
  void visitAssembly(const clang::GCCAsmStmt& assembly);
  void linkNumbers(Callee caller, Callee callee, const clang::FunctionType& type);
  void castFrom(const clang::FunctionType& type);
  void castTo(const clang::FunctionType& type);
  void castBothWays(const clang::FunctionType& type) {
    castFrom(type);
    castTo(type);
  }

  clang::ASTContext& context_;
  Places& places_;
  ValueFlows& values_;
  model::FlowGraph& graph_;
  llvm::DenseSet<const clang::Expr*> spent_; // Names of functions and of lists of arguments that go nowhere else.
};

} // namespace gleaner::analysis
