#include "analysis/library_rules.hpp"

#include <initializer_list>

#include "analysis/type_layouts.hpp"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/STLExtras.h"

namespace gleaner::analysis {
namespace {

using namespace clang;

bool isLibraryName(const NamedDecl& decl, std::initializer_list<StringRef> names) {
  return hasName(decl, names) && isInLibrary(decl);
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

bool hasName(const NamedDecl& decl, std::initializer_list<StringRef> names) {
  return decl.getIdentifier() && llvm::is_contained(names, decl.getName());
}

bool isInLibrary(const Decl& decl) {
  const NamespaceDecl* outermost = nullptr;
  for (const DeclContext* context = decl.getDeclContext(); context; context = context->getParent())
    if (const auto* space = dyn_cast<NamespaceDecl>(context)) outermost = space;
  return outermost && (outermost->getName() == "std" || outermost->getName() == "__gnu_cxx");
}

bool isOfTheSystem(const FunctionDecl& function) {
  const SourceManager& sources = function.getASTContext().getSourceManager();
  return isInLibrary(function) ||
         (function.isExternC() && sources.isInSystemHeader(function.getCanonicalDecl()->getLocation()));
}

QualType bufferedType(const RecordDecl& record) {
  // libc++'s make_shared: the buffer is sized for a type that is declared beside it, or in version 19 around it.
  if (const auto* outer = dyn_cast<RecordDecl>(record.getDeclContext());
      outer && hasName(record, {"_Storage"}) && isLibraryName(*outer, {"__shared_ptr_emplace"}))
    for (const RecordDecl* scope : {&record, outer})
      for (const Decl* member : scope->decls())
        if (const auto* data = dyn_cast<TypeDecl>(member); data && hasName(*data, {"_Data", "_CompressedPair"}))
          if (const QualType type = record.getASTContext().getTypeDeclType(data); !type->isIncompleteType())
            return type;
  return firstTypeArgumentOf(&record, {"__aligned_membuf", "__aligned_buffer"});
}

bool isUntypedWords(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  const NamedDecl* named = record && record->getTypedefNameForAnonDecl()
                               ? static_cast<const NamedDecl*>(record->getTypedefNameForAnonDecl())
                               : record;
  return named && hasName(*named, {"max_align_t", "mcontext_t", "__jmp_buf_tag", "iocb", "io_event"});
}

bool isStackArgument(const NamedDecl& fieldOrFunction) {
  return hasName(fieldOrFunction, {"ss_sp", "make_fcontext", "pthread_attr_setstack", "clone"});
}

bool keepsTaggedPointer(const DeclContext& scope) {
  return scope.isRecord() && isLibraryName(cast<RecordDecl>(scope), {"_Atomic_count"});
}

FieldRole roleOf(const FieldDecl& field) {
  if (isLibraryName(field, {"_M_local_buf"}) ||
      (hasName(field, {"__data_"}) && isLibraryName(*field.getParent(), {"__short"})))
    return FieldRole::text;
  // atomic<shared_ptr> keeps its only pointer to the control block in an integer. This rule is needed for safety.
  if (isLibraryName(field, {"_M_val"}) && keepsTaggedPointer(*field.getParent())) return FieldRole::taggedPointer;
  if (isLibraryName(field, {"_M_pod_data", "_M_buffer"}) && hasName(*field.getParent(), {"_Any_data", "_Storage"}))
    return FieldRole::alignedStorage;
  if (isLibraryName(field, {"_M_string_length", "_M_allocated_capacity", "_M_node_count", "_M_bucket_count",
                            "_M_element_count", "_M_next_resize", "_M_map_size", "_M_hash_code", "__padding_"}))
    return FieldRole::count;
  return FieldRole::asDeclared;
}

QualType allocatorElement(const FunctionDecl& function) {
  if (isLibraryName(function, {"__libcpp_allocate"}))
    return firstTypeArgument(function.getTemplateSpecializationArgs());
  if (!isLibraryName(function, {"allocate"})) return {};
  return firstTypeArgumentOf(cast<Decl>(function.getDeclContext()), {"__new_allocator", "new_allocator", "allocator"});
}

bool isUntypedAllocate(const FunctionDecl& function) {
  return isLibraryName(function, {"__libcpp_allocate"}) && function.getReturnType()->isVoidPointerType() &&
         !function.getPrimaryTemplate();
}

bool isLibraryInternal(const RecordDecl& record) {
  return isInLibrary(record) && (!record.getIdentifier() || record.getName().starts_with("_"));
}

bool isStringMember(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  return method && isLibraryName(*method->getParent(), {"basic_string"});
}

bool computesForCaller(const FunctionDecl& function) {
  const auto* record = dyn_cast<RecordDecl>(function.getDeclContext());
  return record && isLibraryName(*record, {"_Relative_pointer_impl", "plus", "minus", "multiplies", "divides", "negate",
                                           "bit_xor", "bit_not"});
}

bool castsForCaller(const ValueDecl& function) {
  const auto* record = dyn_cast<RecordDecl>(function.getDeclContext());
  return record
             ? isLibraryName(*record, {"polymorphic_allocator"}) && hasName(function, {"allocate", "allocate_object"})
             : isLibraryName(function, {"static_pointer_cast", "reinterpret_pointer_cast", "start_lifetime_as",
                                        "start_lifetime_as_array"});
}

bool isIntrinsic(const FunctionDecl& function) {
  const unsigned id = function.getBuiltinID();
  const Builtin::Context& builtIns = function.getASTContext().BuiltinInfo;
  return id != 0 && !builtIns.isLibFunction(id) && !builtIns.isPredefinedLibFunction(id) &&
         !builtIns.isUnevaluated(id) && !builtIns.isInStdNamespace(id);
}

bool passesArgumentOn(const FunctionDecl& function) {
  return function.getNumParams() == 1 &&
         isLibraryName(function, {"move", "forward", "move_if_noexcept", "as_const", "launder", "to_underlying"});
}

bool takesAddress(const FunctionDecl& function) {
  return isLibraryName(function, {"addressof", "__addressof"}) || hasName(function, {"__builtin_addressof"});
}

bool isBitCast(const FunctionDecl& function) { return function.getNumParams() == 1 && hasName(function, {"bit_cast"}); }

bool copiesBytes(const FunctionDecl& function) {
  return hasName(function,
                 {"memcpy", "memmove", "mempcpy", "__builtin_memcpy", "__builtin_memmove", "__builtin_memcpy_inline"});
}

QualType droppedElement(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  if (method && inplaceCountOf(*method->getParent()) &&
      (method->getOverloadedOperator() == OO_Equal ||
       hasName(function, {"pop_back", "clear", "erase", "resize", "assign", "assign_range", "swap"})))
    return firstTypeArgumentOf(method->getParent(), {"inplace_vector"});
  if (!method || !(method->isCopyAssignmentOperator() ||
                   hasName(function, {"pop_back", "pop_front", "_M_pop_back_aux", "_M_pop_front_aux", "_M_erase",
                                      "_M_erase_at_begin", "_M_erase_at_end", "__base_destruct_at_end", "clear",
                                      "erase", "__erase_to_end"})))
    return {};
  return firstTypeArgumentOf(method->getParent(), {"vector", "deque"});
}

const FieldDecl* inplaceCountOf(const RecordDecl& record) {
  if (isLibraryName(record, {"inplace_vector"}))
    for (const FieldDecl* field : record.fields())
      if (hasName(*field, {"_M_size"})) return field;
  return nullptr;
}

std::size_t bytesInBlockMappedBy(const FunctionDecl& function) {
  const bool isOfGnu = hasName(function, {"_M_initialize_map", "_M_reallocate_map"});
  if (!isOfGnu && !hasName(function, {"__add_back_capacity", "__add_front_capacity", "shrink_to_fit"})) return 0;
  const QualType element = firstTypeArgumentOf(cast<Decl>(function.getDeclContext()), {"deque", "_Deque_base"});
  if (element.isNull() || !isByte(element)) return 0;
  return isOfGnu ? 512 : cast<NamespaceDecl>(function.getEnclosingNamespaceContext())->isInline() ? 4096 : 0;
}

bool isNode(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  return record && isLibraryName(*record, {"_Rb_tree_node", "_List_node", "_Fwd_list_node", "_Hash_node",
                                           "_Sp_counted_ptr_inplace", "__tree_node", "__list_node",
                                           "__forward_list_node", "__hash_node", "__shared_ptr_emplace"});
}

} // namespace gleaner::analysis
