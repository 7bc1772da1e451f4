#include "analysis/keys.hpp"

#include "gleaner/abi/flows.hpp"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

namespace gleaner::analysis {

using namespace clang;
using abi::Key;

// The least values have meanings of their own.
Key Keys::combine(Key first, Key second) {
  const std::array<Key, 2> both{first, second};
  const std::uint64_t hash = llvm::xxh3_64bits(StringRef(reinterpret_cast<const char*>(both.data()), sizeof both));
  return std::max(static_cast<Key>(hash), abi::Fate::manyViews + 1);
}

Key Keys::of(StringRef text, Key within) { return combine(within, static_cast<Key>(llvm::xxh3_64bits(text))); }

Key Keys::of(QualType type) {
  type = context_.getBaseElementType(type.getCanonicalType());
  if (const auto* atomic = dyn_cast<AtomicType>(type)) return of(atomic->getValueType());
  if (const TagDecl* tag = type->getAsTagDecl()) return of(*tag);
  if (const auto* builtIn = dyn_cast<BuiltinType>(type)) return combine(0, builtIn->getKind());
  if (const auto* function = dyn_cast<FunctionProtoType>(type))
    return combine(of(function->getReturnType()), function->getNumParams());
  const Key kind = of(type->getTypeClassName());
  return type->getPointeeType().isNull() ? kind : combine(kind, of(type->getPointeeType()));
}

Key Keys::of(ArrayRef<TemplateArgument> arguments) {
  Key key = 0;
  for (const TemplateArgument& argument : arguments)
    if (argument.getKind() == TemplateArgument::Type)
      key = combine(key, of(argument.getAsType()));
    else if (argument.getKind() == TemplateArgument::Pack)
      key = combine(key, of(argument.getPackAsArray()));
    else if (argument.getKind() == TemplateArgument::Integral)
      key = combine(key, static_cast<Key>(argument.getAsIntegral().getLimitedValue()));
  return key;
}

Key Keys::of(const NamedDecl& decl) {
  const Decl* canonical = decl.getCanonicalDecl();
  if (const Key known = known_.lookup(canonical)) return known;
  const Key key = compute(decl);
  return known_[canonical] = key;
}

Key Keys::compute(const NamedDecl& decl) {
  const auto* tag = dyn_cast<TagDecl>(&decl);
  const NamedDecl& named = tag && tag->getTypedefNameForAnonDecl() ? *tag->getTypedefNameForAnonDecl() : decl;
  Key key = named.getIdentifier() ? of(named.getName()) : combine(named.getKind(), 0);
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(&decl))
    key = combine(key, of(instance->getTemplateArgs().asArray()));
  const auto* function = dyn_cast<FunctionDecl>(&decl);
  if (function && function->isExternC()) return key;
  if (function) key = combine(key, combine(function->getOverloadedOperator(), function->getNumParams()));

  const auto* parent = dyn_cast<NamedDecl>(decl.getDeclContext()->getRedeclContext());
  // C puts a named structure that is declared inside another at file scope.
  const auto* outer = dyn_cast_or_null<CXXRecordDecl>(parent);
  if (tag && tag->getIdentifier() && outer && outer->hasDefinition() && outer->isCLike()) parent = nullptr;
  return parent ? combine(of(*parent), key) : key;
}

// A header's path may be spelled differently in each unit.
Key Keys::of(SourceLocation location) const {
  const SourceManager& sources = context_.getSourceManager();
  Key key = 0;
  for (const SourceLocation each : {sources.getSpellingLoc(location), sources.getExpansionLoc(location)})
    if (const PresumedLoc at = sources.getPresumedLoc(each); at.isValid())
      key = of(llvm::sys::path::filename(at.getFilename()), combine(key, combine(at.getLine(), at.getColumn())));
  return key;
}

Key Keys::ofFunction(const CXXMethodDecl& function) {
  if (!mangler_) mangler_.reset(context_.createMangleContext());
  std::string name = isa<CXXDestructorDecl>(function) ? "~" : "";
  llvm::raw_string_ostream stream(name);
  mangler_->mangleCanonicalTypeName(function.getFunctionObjectParameterType().getUnqualifiedType(), stream);
  const SourceManager& sources = context_.getSourceManager();
  if (!function.getParent()->isExternallyVisible())
    stream << sources.getBufferOrFake(sources.getMainFileID()).getBuffer();
  return of(name);
}

} // namespace gleaner::analysis
