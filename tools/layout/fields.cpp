#include "fields.hpp"

#include "analysis/attributes.hpp"
#include "analysis/clang_versions.hpp"
#include "analysis/library_rules.hpp"
#include "clang/AST/RecordLayout.h"

namespace gleaner::layout {
namespace {

using namespace clang;
using analysis::Attribute;

constexpr const char* markedConservative = "it is marked [[gc::conservative]]";
constexpr const char* holdsNoObject = "it never points to an object";
constexpr const char* textIsWidened = "the program keeps pointers in the text of a string";

std::string nameOf(const ASTContext& context, QualType type) {
  PrintingPolicy policy = context.getPrintingPolicy();
  policy.AnonymousTagLocations = false;
  policy.SuppressTagKeyword = true;
  return type.getAsString(policy);
}

// Empty for an anonymous member.
StringRef nameOf(const FieldDecl& field) {
  const auto* closure = dyn_cast<CXXRecordDecl>(field.getParent());
  if (!closure || !closure->isLambda()) return field.getName();
  const LambdaCapture& capture = closure->captures_begin()[field.getFieldIndex()];
  return capture.capturesVariable() ? capture.getCapturedVar()->getName() : "this";
}

class FieldLister {
public:
  FieldLister(const ASTContext& context, analysis::Keys& keys, AllocatedType& result)
      : context_(context), keys_(keys), result_(result) {}

  // `part` is the object so far: its name, its offset, and what it inherits from the objects around it.
  void add(QualType type, Field part) {
    part.size = type->isIncompleteType() ? 0 : context_.getTypeSizeInChars(type).getQuantity();
    if (part.size == 0) return;
    const QualType element = context_.getBaseElementType(type).getAtomicUnqualifiedType();
    const RecordDecl* record = element->getAsRecordDecl();
    const auto* derived = dyn_cast_or_null<CXXRecordDecl>(record);
    const bool isEmpty = derived && derived->isEmpty();
    if (isEmpty && !type->isArrayType() && part.size < abi::wordSize && !part.name.empty()) return;
    if (element->isFunctionPointerType() || element->isFunctionReferenceType() || element->isMemberPointerType())
      part.whySkipped = holdsNoObject;
    if (!record)
      result_.whyWidened[keys_.of(element)] =
          "the program keeps pointers in an array of '" + nameOf(context_, element.getCanonicalType()) + "'";

    if (!record || isEmpty || analysis::isUntypedWords(element) || result_.fields.size() >= mostFields) {
      result_.fields.push_back(std::move(part));
      return;
    }
    for (QualType rest = type; const ConstantArrayType* array = context_.getAsConstantArrayType(rest);
         rest = array->getElementType())
      part.name += "[0.." + std::to_string(array->getZExtSize() - 1) + "]";
    addRecord(*record->getDefinition(), std::move(part), true);
  }

private:
  // Nested pairs double the number at each level.
  static constexpr std::size_t mostFields = 2000;

  static void noteAttributes(const Decl& decl, Field& part) {
    if (attributeOf(decl, Attribute::conservative)) part.whyAmbiguous = markedConservative;
    if (attributeOf(decl, Attribute::untraced)) part.whySkipped = "it is marked [[gc::untraced]]";
  }

  void addRecord(const RecordDecl& record, Field part, bool isComplete) {
    if (const QualType held = analysis::bufferedType(record); !held.isNull()) return add(held, std::move(part));
    const QualType type = context_.getTypeDeclType(cast<TypeDecl>(&record));
    result_.whyWidened[keys_.of(record)] =
        "the program uses the memory of '" + nameOf(context_, type.getCanonicalType()) + "' as another type";
    if (record.isUnion() && part.whyAmbiguous != markedConservative)
      part.whyAmbiguous = "it is in a union, which may have a pointer there";
    noteAttributes(record, part);
    if (const auto* derived = dyn_cast<CXXRecordDecl>(&record)) addBases(*derived, part, isComplete);
    for (const FieldDecl* field : record.fields())
      if (!field->isUnnamedBitField()) addField(*field, part);
  }

  void addBases(const CXXRecordDecl& record, const Field& whole, bool isComplete) {
    const ASTRecordLayout& offsets = context_.getASTRecordLayout(&record);
    if (offsets.hasOwnVFPtr()) {
      Field table = isHidden(record, whole) ? whole : member(whole, "(vtable)", "");
      table.size = abi::wordSize;
      table.whySkipped = holdsNoObject;
      result_.fields.push_back(std::move(table));
    }
    const auto addBase = [&](const CXXBaseSpecifier& specifier) {
      const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl();
      Field part = whole;
      part.offset +=
          (specifier.isVirtual() ? offsets.getVBaseClassOffset(base) : offsets.getBaseClassOffset(base)).getQuantity();
      addRecord(*base, std::move(part), false);
    };
    for (const CXXBaseSpecifier& specifier : record.bases())
      if (!specifier.isVirtual()) addBase(specifier);
    if (isComplete) llvm::for_each(record.vbases(), addBase);
  }

  // The insides of a library's type go by the name of the member that has that type.
  static bool isHidden(const Decl& decl, const Field& whole) {
    return !whole.name.empty() && analysis::isInLibrary(decl);
  }

  static Field member(Field whole, StringRef name, std::string type) {
    whole.name += (Twine(whole.name.empty() ? "" : ".") + name).str();
    whole.type = std::move(type);
    return whole;
  }

  void addField(const FieldDecl& field, const Field& whole) {
    const StringRef name = nameOf(field);
    const bool isShown = !name.empty() && !(name.starts_with("_") && isHidden(field, whole));
    Field part = isShown ? member(whole, name, nameOf(context_, field.getType())) : whole;
    const std::uint64_t firstBit = context_.getFieldOffset(&field);
    part.offset += firstBit / CHAR_BIT;
    noteAttributes(field, part);
    result_.whyWidened[keys_.of(field)] = "the program turns its value into a pointer";
    if (!field.isBitField()) return add(field.getType(), std::move(part));
    part.size = llvm::divideCeil(firstBit % CHAR_BIT + analysis::bitWidthOf(field), CHAR_BIT);
    result_.fields.push_back(std::move(part));
  }

  const ASTContext& context_;
  analysis::Keys& keys_;
  AllocatedType& result_;
};

AllocatedType withoutFields(std::string name, const model::Layout& layout) {
  AllocatedType result;
  result.name = std::move(name);
  result.descriptor = model::writeDescriptor(layout, {}, "");
  result.size = layout.size();
  result.whyWidened[analysis::Keys::ofText()] = textIsWidened;
  return result;
}

} // namespace

AllocatedType describe(const ASTContext& context, analysis::Keys& keys, QualType type, const model::Layout& layout) {
  AllocatedType result = withoutFields(nameOf(context, type.getCanonicalType().getUnqualifiedType()), layout);
  Field whole;
  whole.type = result.name;
  whole.whyAmbiguous = "it is storage, which may hold any type";
  FieldLister(context, keys, result).add(type, std::move(whole));
  return result;
}

AllocatedType describeText(const ASTContext& context, QualType character) {
  Field text;
  text.type = nameOf(context, character);
  text.size = context.getTypeSizeInChars(character).getQuantity();
  AllocatedType result =
      withoutFields(character->isWideCharType() ? "std::wstring text" : "std::string text",
                    model::Layout::keyed(abi::StepKind::numbers, text.size, analysis::Keys::ofText()));
  result.fields.push_back(std::move(text));
  return result;
}

AllocatedType describeUntyped() {
  AllocatedType result = withoutFields("untyped block", model::Layout::storage(1));
  Field& byte = result.fields.emplace_back();
  byte.size = 1;
  byte.whyAmbiguous = "the call does not show what the block will hold";
  return result;
}

} // namespace gleaner::layout
