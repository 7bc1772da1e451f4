// Turns Clang's types into layouts, each record once.
#pragma once

#include <map>
#include <utility>

#include "model/layout.hpp"
#include "clang/AST/ASTContext.h"

namespace gleaner::analysis {

class TypeLayouts {
public:
  explicit TypeLayouts(const clang::ASTContext& context) : context_(context) {}

  model::Layout ofObject(clang::QualType type);

  // Differs from ofObject for bytes and empty structures, whose arrays serve as storage for other types.
  model::Layout ofElement(clang::QualType type);

private:
  // A base class leaves its virtual bases to the most derived one.
  enum class Part : bool { base, complete };

  const model::Layout& ofRecord(const clang::RecordDecl& record, Part part);
  model::Layout build(const clang::RecordDecl& record, Part part);
  model::Layout ofField(const clang::FieldDecl& field);
  void placeFields(model::Layout& layout, const clang::RecordDecl& record);
  std::uint64_t sizeOf(clang::QualType type) const;

  const clang::ASTContext& context_;
  std::map<std::pair<const clang::RecordDecl*, Part>, model::Layout> records_;
};

} // namespace gleaner::analysis
