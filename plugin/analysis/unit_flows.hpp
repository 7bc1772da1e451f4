// Finds the flows of a whole translation unit: of what it must emit, and of all that this uses.
#pragma once

#include "analysis/call_flows.hpp"
#include "analysis/moved_pointers.hpp"
#include "analysis/reinterpretation.hpp"

namespace gleaner::analysis {

class UnitFlows {
public:
  UnitFlows(clang::ASTContext& context, Keys& keys, TypeLayouts& layouts)
      : places_(context, keys, layouts, graph_), values_(context, places_, graph_),
        reinterpretation_(context, places_, values_, graph_), calls_(context, places_, values_, graph_),
        moves_(context) {}

  // Call at the end of the unit, when every template has been instantiated.
  std::vector<abi::Flow> find(llvm::ArrayRef<clang::ValueDecl*> emitted);

  // For diagnostics: where each key is, or what it stands for.
  struct Exposure {
    abi::Key key;
    clang::SourceLocation location;
  };
  std::vector<Exposure> exposures;
  const auto& importedResults() const { return calls_.importedResults; }

  // For tools: the statement behind a flow that was found, or null; and the declarations that were reached.
  const clang::Stmt* originOf(std::size_t flow) const { return static_cast<const clang::Stmt*>(origins_[flow]); }
  const llvm::DenseSet<const clang::Decl*>& used() const { return used_; }

private:
  using Kind = model::FlowGraph::Kind;

  void use(const clang::ValueDecl* decl);
  void useRecord(clang::QualType type);
  void analyse(clang::ValueDecl& definition);
  void analyseFunction(const clang::FunctionDecl& function);
  void visit(const clang::Stmt& statement, const clang::ValueDecl& definition);
  void visitNotes(const clang::Stmt* statement);
  void visitConstruction(const clang::Stmt& statement, const clang::ValueDecl& definition);
  void visitAggregate(clang::QualType type, const clang::FieldDecl* unionField, llvm::ArrayRef<clang::Expr*> values);
  void visitLambda(const clang::LambdaExpr& lambda);
  void initialise(const clang::ValueDecl& decl, const clang::Expr* value);

  model::FlowGraph graph_;
  std::vector<model::FlowGraph::Origin> origins_;
  Places places_;
  ValueFlows values_;
  Reinterpretation reinterpretation_;
  CallFlows calls_;
  MovedPointers moves_;
  llvm::DenseSet<const clang::Decl*> used_;
  std::vector<clang::ValueDecl*> pending_;
};

} // namespace gleaner::analysis
