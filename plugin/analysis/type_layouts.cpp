#include "analysis/type_layouts.hpp"

#include "analysis/library_rules.hpp"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/RecordLayout.h"

namespace gleaner::analysis {

using namespace clang;
using model::Layout;

std::uint64_t TypeLayouts::sizeOf(QualType type) const { return context_.getTypeSizeInChars(type).getQuantity(); }

Layout TypeLayouts::ofObject(QualType type) {
  if (const auto* atomic = type->getAs<AtomicType>()) {
    Layout layout = Layout::numbers(sizeOf(type)); // May be wider than its value.
    layout.place(ofObject(atomic->getValueType()), 0);
    return layout;
  }
  if (const ArrayType* array = context_.getAsArrayType(type)) {
    const auto* bounded = dyn_cast<ConstantArrayType>(array);
    return Layout::arrayOf(ofElement(array->getElementType()), bounded ? bounded->getZExtSize() : 0);
  }
  if (type->isFunctionPointerType() || type->isFunctionReferenceType()) return Layout::numbers(abi::wordSize);
  if (type->isAnyPointerType() || type->isReferenceType() || type->isBlockPointerType()) return Layout::pointer();
  if (isAlignmentFiller(type)) return Layout::storage(sizeOf(type));
  if (const RecordDecl* record = type->getAsRecordDecl()) return ofRecord(*record->getDefinition(), Part::complete);
  return Layout::numbers(sizeOf(type));
}

Layout TypeLayouts::ofElement(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (type->isCharType() || type->isStdByteType() || (record && record->isEmpty()))
    return Layout::storage(sizeOf(type));
  return ofObject(type);
}

const Layout& TypeLayouts::ofRecord(const RecordDecl& record, Part part) {
  const std::pair key{&record, part};
  if (const auto known = records_.find(key); known != records_.end()) return known->second;
  return records_.emplace(key, build(record, part)).first->second;
}

Layout TypeLayouts::build(const RecordDecl& record, Part part) {
  const ASTRecordLayout& offsets = context_.getASTRecordLayout(&record);
  const std::uint64_t size = offsets.getSize().getQuantity();
  Layout layout = Layout::numbers(size);

  if (const QualType held = bufferedType(record); !held.isNull()) {
    layout.place(ofObject(held), 0);
    return layout;
  }

  const auto* derived = dyn_cast<CXXRecordDecl>(&record);
  if (derived && derived->isEmpty() && size >= abi::wordSize) return Layout::storage(size);
  if (derived)
    for (const CXXBaseSpecifier& specifier : derived->bases())
      if (const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl(); !specifier.isVirtual())
        layout.place(ofRecord(*base, Part::base), offsets.getBaseClassOffset(base).getQuantity());
  placeFields(layout, record);
  if (derived && part == Part::complete)
    for (const CXXBaseSpecifier& specifier : derived->vbases()) {
      const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl();
      layout.place(ofRecord(*base, Part::base), offsets.getVBaseClassOffset(base).getQuantity());
    }
  layout.dropShortStorage();
  return layout;
}

Layout TypeLayouts::ofField(const FieldDecl& field) {
  switch (roleOf(field)) {
  case FieldRole::text:
    return Layout::numbers(sizeOf(field.getType()));
  case FieldRole::taggedPointer:
    return Layout::pointer();
  case FieldRole::asDeclared:
    break;
  }
  return ofObject(field.getType());
}

void TypeLayouts::placeFields(Layout& layout, const RecordDecl& record) {
  const auto offsetOf = [&](const FieldDecl* field) -> std::uint64_t {
    return context_.toCharUnitsFromBits(static_cast<std::int64_t>(context_.getFieldOffset(field))).getQuantity();
  };
  SmallVector<const FieldDecl*> fields;
  for (const FieldDecl* field : record.fields())
    if (!field->isBitField()) fields.push_back(field);

  for (std::size_t first = 0, count = 1; first < fields.size(); first += count) {
    const FieldDecl* field = fields[first];
    const Layout member = ofField(*field);
    if (record.isUnion()) {
      layout.placeInUnion(member);
      continue;
    }
    // Neighbours of one type become one step, or nested pairs would double the descriptor at each level.
    const auto continuesRow = [&](const FieldDecl* next) {
      return context_.hasSameUnqualifiedType(next->getType(), field->getType()) && roleOf(*next) == roleOf(*field) &&
             offsetOf(next) == offsetOf(field) + count * member.size();
    };
    for (count = 1; first + count < fields.size() && continuesRow(fields[first + count]);) ++count;
    layout.place(member, offsetOf(field), count);
  }
}

} // namespace gleaner::analysis
