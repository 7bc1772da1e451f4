#include "analysis/attributes.hpp"

#include <array>

#include "clang/Basic/DiagnosticSema.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

namespace gleaner::analysis {
namespace {

using namespace clang;

constexpr const char* noCollectName = "gc::no_collect";

class NoCollect : public ParsedAttrInfo {
public:
  NoCollect() {
    // __has_cpp_attribute ignores the scope of a plugin's attribute, so the bare names must be here too.
    static constexpr std::array<Spelling, 5> spellings{{{ParsedAttr::AS_CXX11, noCollectName},
                                                        {ParsedAttr::AS_C23, noCollectName},
                                                        {ParsedAttr::AS_GNU, "gc_no_collect"},
                                                        {ParsedAttr::AS_CXX11, "no_collect"},
                                                        {ParsedAttr::AS_C23, "no_collect"}}};
    Spellings = spellings;
  }

  bool diagAppertainsToDecl(Sema& sema, const ParsedAttr& attribute, const Decl* decl) const override {
    if (isa<RecordDecl>(decl)) return true;
    sema.Diag(attribute.getLoc(), diag::err_attribute_wrong_decl_type_str)
        << attribute << attribute.isRegularKeywordAttribute() << "classes, structs and unions";
    return false;
  }

  AttrHandling handleDeclAttribute(Sema& sema, Decl* decl, const ParsedAttr& attribute) const override {
    decl->addAttr(AnnotateAttr::Create(sema.Context, noCollectName, nullptr, 0, attribute.getRange()));
    return AttributeApplied;
  }
};

const ParsedAttrInfoRegistry::Add<NoCollect> registration("gc_no_collect", "keeps a type off the collected heap");

} // namespace

const Attr* noCollectAttribute(const Decl& decl) {
  for (const AnnotateAttr* attribute : decl.specific_attrs<AnnotateAttr>())
    if (attribute->getAnnotation() == noCollectName) return attribute;
  return nullptr;
}

} // namespace gleaner::analysis
