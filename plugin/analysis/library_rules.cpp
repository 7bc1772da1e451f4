#include "analysis/library_rules.hpp"

#include <initializer_list>

#include "clang/AST/DeclTemplate.h"
#include "llvm/ADT/STLExtras.h"

namespace gleaner::analysis {
namespace {

using namespace clang;

bool isInLibrary(const Decl& decl) {
  const NamespaceDecl* outermost = nullptr;
  for (const DeclContext* context = decl.getDeclContext(); context; context = context->getParent())
    if (const auto* space = dyn_cast<NamespaceDecl>(context)) outermost = space;
  return outermost && (outermost->getName() == "std" || outermost->getName() == "__gnu_cxx");
}

bool isLibraryName(const NamedDecl& decl, std::initializer_list<StringRef> names) {
  return decl.getIdentifier() && llvm::is_contained(names, decl.getName()) && isInLibrary(decl);
}

QualType firstTypeArgument(const TemplateArgumentList* arguments) {
  if (!arguments || arguments->size() == 0 || arguments->get(0).getKind() != TemplateArgument::Type) return {};
  return arguments->get(0).getAsType();
}

QualType firstTypeArgumentOf(const Decl* decl, std::initializer_list<StringRef> templateNames) {
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(decl);
  if (!instance || !isLibraryName(*instance, templateNames)) return {};
  return firstTypeArgument(&instance->getTemplateArgs());
}

} // namespace

QualType bufferedType(const RecordDecl& record) {
  return firstTypeArgumentOf(&record, {"__aligned_membuf", "__aligned_buffer"});
}

bool isAlignmentFiller(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  const TypedefNameDecl* alias = record ? record->getTypedefNameForAnonDecl() : nullptr;
  return alias && alias->getName() == "max_align_t";
}

FieldRole roleOf(const FieldDecl& field) {
  if (isLibraryName(field, {"_M_local_buf"})) return FieldRole::text;
  // atomic<shared_ptr> keeps its only pointer to the control block in an integer. This rule is needed for safety.
  if (isLibraryName(field, {"_M_val"}) && isLibraryName(*field.getParent(), {"_Atomic_count"}))
    return FieldRole::taggedPointer;
  return FieldRole::asDeclared;
}

QualType allocatorElement(const FunctionDecl& function) {
  if (isLibraryName(function, {"__libcpp_allocate"}))
    return firstTypeArgument(function.getTemplateSpecializationArgs());
  if (!isLibraryName(function, {"allocate"})) return {};
  return firstTypeArgumentOf(cast<Decl>(function.getDeclContext()), {"__new_allocator", "new_allocator"});
}

bool isLibraryInternal(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  return record && record->getIdentifier() && record->getName().starts_with("_") && isInLibrary(*record);
}

bool isNode(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  return record && isLibraryName(*record, {"_Rb_tree_node", "_List_node", "_Fwd_list_node", "_Hash_node",
                                           "_Sp_counted_ptr_inplace", "__tree_node", "__list_node",
                                           "__forward_list_node", "__hash_node", "__shared_ptr_emplace"});
}

} // namespace gleaner::analysis
