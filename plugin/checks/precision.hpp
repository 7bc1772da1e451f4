// Tells the user where pointers are hidden and where the heap is scanned conservatively, as far as one unit shows.
#pragma once

#include "analysis/unit_flows.hpp"

namespace gleaner::checks {

struct PrecisionOptions {
  bool remarks = false; // For each field that is scanned conservatively.
  bool strict = false;  // Makes a loss of precision in the whole program an error.
};

class PrecisionCheck {
public:
  PrecisionCheck(clang::ASTContext& context, analysis::Keys& keys, PrecisionOptions options)
      : context_(context), keys_(keys), options_(options) {}

  void noteAllocation(clang::QualType element, clang::SourceLocation location);

  void check(const analysis::UnitFlows& unit, std::vector<abi::Flow> flows);

private:
  bool isWidened(abi::Key key) const;
  void checkElements(clang::QualType type, clang::SourceLocation location);
  void checkRecord(clang::QualType type);
  void checkField(const clang::FieldDecl& field, clang::QualType holder);

  struct Allocation {
    clang::QualType element;
    clang::SourceLocation location;
  };

  clang::ASTContext& context_;
  analysis::Keys& keys_;
  PrecisionOptions options_;
  std::vector<Allocation> allocations_;
  model::FlowGraph::Fates fates_;
  llvm::DenseSet<const void*> seen_;
};

} // namespace gleaner::checks
