#include "analysis/type_layouts.hpp"

#include "analysis/attributes.hpp"
#include "analysis/clang_versions.hpp"
#include "analysis/library_rules.hpp"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/RecordLayout.h"

namespace gleaner::analysis {

using namespace clang;
using abi::StepKind;
using model::Layout;

bool isWideNumber(const ASTContext& context, QualType type) {
  type = type.getAtomicUnqualifiedType();
  return (type->isIntegralOrEnumerationType() || type->isRealFloatingType() || type->isVectorType() ||
          type->isAnyComplexType()) &&
         !type->isIncompleteType() && context.getTypeSize(type) >= 64;
}

bool isByte(QualType type) { return type->isCharType() || type->isStdByteType() || type->isChar8Type(); }

// The destructor of a base that has virtual bases cannot run on its own.
bool isFinalized(const RecordDecl& record) {
  const auto* type = dyn_cast<CXXRecordDecl>(&record);
  if (!type || !type->hasDefinition() || type->hasTrivialDestructor()) return false;
  return attributeOf(record, Attribute::finalize) || llvm::any_of(type->bases(), [](const CXXBaseSpecifier& specifier) {
           const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl();
           return base && base->getNumVBases() > 0 && isFinalized(*base);
         });
}

std::uint64_t TypeLayouts::sizeOf(QualType type) const { return context_.getTypeSizeInChars(type).getQuantity(); }

std::uint64_t TypeLayouts::offsetOf(const FieldDecl& field) const {
  return context_.getFieldOffset(&field) / context_.getCharWidth();
}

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
  if (type->isFunctionReferenceType()) return Layout::numbers(abi::wordSize);
  if (type->isFunctionPointerType()) return Layout::keyed(StepKind::numbers, abi::wordSize, Keys::ofFunctionPointers());
  if (type->isAnyPointerType() || type->isReferenceType() || type->isBlockPointerType()) return Layout::pointer();
  if (isUntypedWords(type)) return Layout::storage(sizeOf(type));
  if (const RecordDecl* record = type->getAsRecordDecl())
    return ofRecord(*record->getDefinition(), Part::complete, Of::pointers);
  if (type->isMemberPointerType() || type->isNullPtrType()) return Layout::numbers(sizeOf(type));
  return Layout::keyed(StepKind::numbers, sizeOf(type), keys_.of(type));
}

Layout TypeLayouts::ofElement(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (isByte(type) || (record && record->isEmpty() && !attributeOf(*record, Attribute::untraced)))
    return Layout::storage(sizeOf(type));
  return ofObject(type);
}

Layout TypeLayouts::ofFinalizers(QualType type) {
  if (const ConstantArrayType* array = context_.getAsConstantArrayType(type))
    return Layout::arrayOf(ofFinalizers(array->getElementType()), array->getZExtSize());
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || record->hasTrivialDestructor()) return Layout::numbers(sizeOf(type));
  return ofRecord(*record, Part::complete, Of::finalizers);
}

const Layout& TypeLayouts::ofRecord(const RecordDecl& record, Part part, Of what) {
  const std::tuple key{&record, part, what};
  if (const auto known = records_.find(key); known != records_.end()) return known->second;
  Layout layout = Layout::numbers(context_.getASTRecordLayout(&record).getSize().getQuantity());
  if (what == Of::pointers)
    layout = build(record, part);
  else if (isFinalized(record))
    layout = withFunction(record, part, *cast<CXXRecordDecl>(record).getDestructor());
  else if (!record.isUnion()) // Each member of a union is seen as it is constructed.
    placeParts(layout, record, part, what);
  return records_.emplace(key, std::move(layout)).first->second;
}

Layout TypeLayouts::withFunction(const RecordDecl& record, Part part, CXXMethodDecl& function) {
  const ASTRecordLayout& offsets = context_.getASTRecordLayout(&record);
  const abi::Key key = keys_.ofFunction(function);
  functions_[key] = &function;
  const CharUnits size = part == Part::base ? offsets.getNonVirtualSize() : offsets.getSize();
  return Layout::keyed(StepKind::traced, std::max<std::uint64_t>(size.getQuantity(), 1), key);
}

Layout TypeLayouts::build(const RecordDecl& record, Part part) {
  const ASTRecordLayout& offsets = context_.getASTRecordLayout(&record);
  const auto* derived = dyn_cast<CXXRecordDecl>(&record);
  const std::uint64_t size = offsets.getSize().getQuantity();
  // A base with virtual bases takes less room than it does alone.
  const bool isShort = part == Part::base && derived->getNumVBases() > 0;
  Layout layout = Layout::numbers(isShort ? offsets.getNonVirtualSize().getQuantity() : size);

  if (const QualType held = bufferedType(record); !held.isNull()) {
    layout.place(ofObject(held), 0);
    return layout;
  }
  if (attributeOf(record, Attribute::conservative) ||
      (derived && derived->isEmpty() && size >= abi::wordSize && !attributeOf(record, Attribute::untraced))) {
    layout.place(Layout::storage(layout.size()), 0);
  } else if (!attributeOf(record, Attribute::untraced)) {
    placeParts(layout, record, part, Of::pointers);
    layout.dropShortStorage();
    if (!isLibraryInternal(record) && !(derived && derived->isEmpty())) layout.allowReuse(keys_.of(record));
  }
  if (CXXMethodDecl* trace = traceFunctionOf(record)) layout.place(withFunction(record, part, *trace), 0);
  return layout;
}

void TypeLayouts::placeParts(Layout& layout, const RecordDecl& record, Part part, Of what) {
  const ASTRecordLayout& offsets = context_.getASTRecordLayout(&record);
  const auto* derived = dyn_cast<CXXRecordDecl>(&record);
  if (derived)
    for (const CXXBaseSpecifier& specifier : derived->bases())
      if (const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl(); !specifier.isVirtual())
        layout.place(ofRecord(*base, Part::base, what), offsets.getBaseClassOffset(base).getQuantity());
  placeFields(layout, record, what);
  if (derived && part == Part::complete)
    for (const CXXBaseSpecifier& specifier : derived->vbases()) {
      const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl();
      layout.place(ofRecord(*base, Part::base, what), offsets.getVBaseClassOffset(base).getQuantity());
    }
}

Layout TypeLayouts::ofField(const FieldDecl& field) {
  const QualType type = field.getType();
  // A flexible array member has no size.
  const std::uint64_t size = type->isIncompleteType() ? 0 : sizeOf(type);
  if (attributeOf(field, Attribute::untraced)) return Layout::numbers(size);
  if (field.isBitField()) {
    // Others count as mangling: see ValueFlows::flow.
    const bool beginsWord = bitWidthOf(field) > 32 && context_.getFieldOffset(&field) % 64 == 0;
    const CharUnits room = context_.getASTRecordLayout(field.getParent()).getSize();
    if (!beginsWord || offsetOf(field) + abi::wordSize > static_cast<std::uint64_t>(room.getQuantity()))
      return Layout::numbers(0);
    return Layout::keyed(StepKind::numbers, abi::wordSize, keys_.of(field));
  }
  if (attributeOf(field, Attribute::conservative))
    return size == abi::wordSize ? Layout::maybePointers(size) : Layout::storage(size);
  switch (roleOf(field)) {
  case FieldRole::text:
    return Layout::keyed(StepKind::numbers, size, Keys::ofText());
  case FieldRole::taggedPointer:
    return Layout::pointer();
  case FieldRole::alignedStorage:
    return Layout::maybePointers(size);
  case FieldRole::count:
    return Layout::numbers(size);
  case FieldRole::asDeclared:
    break;
  }
  if (isWideNumber(context_, type)) return Layout::keyed(StepKind::numbers, size, keys_.of(field));
  if (type->isFunctionPointerType() && isLibraryInternal(*field.getParent())) return Layout::numbers(size);
  return type->isScalarType() && size < abi::wordSize ? Layout::numbers(size) : ofObject(type);
}

void TypeLayouts::placeFields(Layout& layout, const RecordDecl& record, Of what) {
  const SmallVector<const FieldDecl*> fields(record.fields());
  for (std::size_t first = 0, count = 1; first < fields.size(); first += count) {
    const FieldDecl& field = *fields[first];
    const Layout member = what == Of::pointers ? ofField(field) : ofFinalizers(field.getType());
    if (record.isUnion()) {
      layout.placeInUnion(member);
      const auto isRival = [&](const FieldDecl* other) { return other != &field && sizeOf(other->getType()) > 1; };
      if (member.has(StepKind::traced) && llvm::any_of(fields, isRival)) layout.hasTraceInUnion = true;
      continue;
    }
    // Neighbours of one type become one step, or nested pairs would double the descriptor at each level.
    const auto continuesRow = [&](const FieldDecl& next) {
      return context_.hasSameUnqualifiedType(next.getType(), field.getType()) && !next.isBitField() &&
             offsetOf(next) == offsetOf(field) + count * member.size() &&
             (what == Of::finalizers || ofField(next).steps() == member.steps());
    };
    for (count = 1; first + count < fields.size() && continuesRow(*fields[first + count]);) ++count;
    layout.place(member, offsetOf(field), count);
  }
}

} // namespace gleaner::analysis
