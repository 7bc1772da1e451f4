#include "analysis/type_names.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "analysis/library_rules.hpp"
#include "gleaner/abi/descriptor.hpp"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/SourceManager.h"

namespace gleaner::analysis {
namespace {

using namespace clang;
using abi::Ownership;

std::optional<Ownership> ownershipOf(const RecordDecl& record) {
  if (hasName(record, {"shared_ptr", "intrusive_ptr"})) return Ownership::shared;
  if (hasName(record, {"weak_ptr", "reference_wrapper", "span", "basic_string_view"}) ||
      (record.getIdentifier() && record.getName().ends_with("iterator")))
    return Ownership::borrowed;
  return {};
}

// People know the block that make_shared allocates by the type that they asked for.
QualType shownType(QualType type) {
  const auto* block = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsRecordDecl());
  if (!block || !isInLibrary(*block) || !hasName(*block, {"_Sp_counted_ptr_inplace", "__shared_ptr_emplace"}))
    return type;
  return block->getTemplateArgs()[0].getAsType();
}

class NameWriter {
public:
  explicit NameWriter(const ASTContext& context) : context_(context) {}

  std::string write(QualType type) {
    add(type, 0, {}, true);
    std::string text = nameOf(shownType(type)), owner = text;
    Entry last{{}, Ownership::sole};
    for (auto& [offset, entry] : entries_) {
      const bool isSameField = entry.label.field == last.label.field;
      if (!entry.ownership) entry.ownership = isSameField ? last.ownership : Ownership::sole;
      if (isSameField && entry.ownership == last.ownership) continue;
      last = entry;
      text += ';' + std::to_string(offset) + ':';
      if (const FieldDecl* field = entry.label.field) {
        if (const std::string name = nameOf(entry.label.owner); std::exchange(owner, name) != name) text += name + "::";
        text += field->getName();
      }
      if (entry.ownership != Ownership::sole) text += static_cast<char>(entry.ownership.value_or(Ownership::sole));
    }
    return text;
  }

private:
  // The outermost class of the program's own that a part is in, and its field.
  struct Label {
    QualType owner;
    const FieldDecl* field = nullptr;
  };
  struct Entry {
    Label label;
    std::optional<Ownership> ownership;
  };

  std::string nameOf(QualType type) const {
    PrintingPolicy policy = context_.getPrintingPolicy();
    policy.AnonymousTagLocations = false; // Paths would make builds irreproducible.
    policy.SuppressTagKeyword = true;
    std::string text = type.getCanonicalType().getUnqualifiedType().getAsString(policy);
    std::ranges::replace(text, ';', ','); // As in Tag<';'>.
    return text;
  }

  // Of the members of a union, the first gives the name.
  void note(std::uint64_t offset, Label label, std::optional<Ownership> ownership) {
    Entry& entry = entries_[offset];
    if (!entry.label.field) entry.label = label;
    if (!entry.ownership) entry.ownership = ownership;
  }

  // A library's pointers own what they point to, apart from those that it holds for the program, as values.
  void add(QualType type, std::uint64_t offset, Label label, bool isValue) {
    type = context_.getBaseElementType(type).getAtomicUnqualifiedType();
    const RecordDecl* record = type->getAsRecordDecl();
    if (type->isObjectPointerType() || type->isVoidPointerType() || type->isReferenceType()) {
      note(offset, label, isValue ? Ownership::borrowed : Ownership::sole);
    } else if (const auto ownership = record ? ownershipOf(*record) : std::nullopt) {
      note(offset, label, ownership);
    } else if (const QualType held = record ? bufferedType(*record) : QualType(); !held.isNull()) {
      add(held, offset, label, true);
    } else if (record && ((!label.field && !isInLibrary(*record)) || nestedRecords_++ < mostNestedRecords)) {
      addParts(*record->getDefinition(), offset, label, true);
    }
  }

  void addParts(const RecordDecl& record, std::uint64_t origin, Label label, bool isComplete) {
    // A library's class may derive from one of the program's, such as an allocator.
    if (label.owner.isNull() && !isInLibrary(record)) label.owner = context_.getTypeDeclType(cast<TypeDecl>(&record));
    const ASTRecordLayout& offsets = context_.getASTRecordLayout(&record);
    if (const auto* derived = dyn_cast<CXXRecordDecl>(&record)) {
      for (const CXXBaseSpecifier& specifier : derived->bases())
        if (const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl(); !specifier.isVirtual())
          addParts(*base, origin + offsets.getBaseClassOffset(base).getQuantity(), label, false);
      for (const CXXBaseSpecifier& specifier : derived->vbases())
        if (const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl(); isComplete)
          addParts(*base, origin + offsets.getVBaseClassOffset(base).getQuantity(), label, false);
    }
    const bool holdsValues =
        hasName(record, {"pair"}) ||
        !(isInLibrary(record) || context_.getSourceManager().isInSystemHeader(record.getLocation()));
    for (const FieldDecl* field : record.fields()) {
      if (field->isZeroSize(context_)) continue;
      const std::uint64_t offset = origin + context_.getFieldOffset(field) / context_.getCharWidth();
      const bool givesName = !label.field && field->getIdentifier() && !isInLibrary(record);
      const Label inner = givesName ? Label{label.owner, field} : label;
      if (givesName) note(offset, inner, {});
      add(field->getType(), offset, inner, holdsValues);
    }
  }

  // Nested pairs would otherwise double the work and the text at each level.
  static constexpr int mostNestedRecords = 200;

  const ASTContext& context_;
  std::map<std::uint64_t, Entry> entries_;
  int nestedRecords_ = 0;
};

} // namespace

std::string namesOf(const ASTContext& context, QualType type) { return NameWriter(context).write(type); }

} // namespace gleaner::analysis
