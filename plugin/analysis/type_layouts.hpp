// Turns Clang's types into layouts, each record once.
#pragma once

#include <map>
#include <utility>

#include "analysis/keys.hpp"
#include "model/layout.hpp"
#include "clang/AST/ASTContext.h"
#include "llvm/ADT/SetVector.h"

namespace gleaner::analysis {

// A number that is wide enough to hold a pointer, or such a vector of numbers.
bool isWideNumber(const clang::ASTContext& context, clang::QualType type);

bool isByte(clang::QualType type);

// Whether a record's own destructor is a finalizer.
bool isFinalized(const clang::RecordDecl& record);

class TypeLayouts {
public:
  TypeLayouts(const clang::ASTContext& context, Keys& keys) : context_(context), keys_(keys) {}

  model::Layout ofObject(clang::QualType type);

  // Differs from ofObject for bytes and empty structures, whose arrays serve as storage for other types.
  model::Layout ofElement(clang::QualType type);

  // A `t` step for each outermost part that has a finalizer.
  model::Layout ofFinalizers(clang::QualType type);

  // The destructor or trace function that a `t` step names.
  clang::CXXMethodDecl& functionFor(abi::Key key) const { return *functions_.lookup(key); }

private:
  // A base class leaves its virtual bases to the most derived one.
  enum class Part : bool { base, complete };
  enum class Of : bool { pointers, finalizers };

  const model::Layout& ofRecord(const clang::RecordDecl& record, Part part, Of what);
  model::Layout build(const clang::RecordDecl& record, Part part);
  void placeParts(model::Layout& layout, const clang::RecordDecl& record, Part part, Of what);
  void placeFields(model::Layout& layout, const clang::RecordDecl& record, Of what);
  model::Layout ofField(const clang::FieldDecl& field);
  model::Layout withFunction(const clang::RecordDecl& record, Part part, clang::CXXMethodDecl& function);
  std::uint64_t sizeOf(clang::QualType type) const;
  std::uint64_t offsetOf(const clang::FieldDecl& field) const;

  const clang::ASTContext& context_;
  Keys& keys_;
  std::map<std::tuple<const clang::RecordDecl*, Part, Of>, model::Layout> records_;
  llvm::DenseMap<std::uint64_t, clang::CXXMethodDecl*> functions_;
};

} // namespace gleaner::analysis
