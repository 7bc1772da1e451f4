#include "analysis/attributes.hpp"

#include <array>

#include "clang/Basic/DiagnosticSema.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

namespace gleaner::analysis {
namespace {

using namespace clang;

struct Definition {
  const char *name, *gnuName;
  bool (*appliesTo)(const Decl*);
  const char* subjects;
};

constexpr const char* recordsAndFields = "classes, structs, unions and their data members";
bool isRecordOrField(const Decl* decl) { return isa<RecordDecl, FieldDecl>(decl); }

// In the order of Attribute.
constexpr std::array<Definition, 6> definitions{{
    {"gc::no_collect", "gc_no_collect", [](const Decl* decl) { return isa<RecordDecl>(decl); },
     "classes, structs and unions"},
    {"gc::finalize", "gc_finalize", [](const Decl* decl) { return isa<CXXRecordDecl>(decl); },
     "C++ classes, structs and unions; in C, call gleaner_on_collect"},
    {"gc::conservative", "gc_conservative", isRecordOrField, recordsAndFields},
    {"gc::untraced", "gc_untraced", isRecordOrField, recordsAndFields},
    {"gc::trace", "gc_trace", [](const Decl* decl) { return isa<CXXMethodDecl>(decl); },
     "member functions; in C, call gleaner_add_root_source"},
    // Only for the headers of Boehm's interface.
    {"gc::boehm", "gc_boehm", [](const Decl* decl) { return isa<FunctionDecl>(decl); }, "functions"},
}};

constexpr const Definition& definitionOf(Attribute attribute) { return definitions[static_cast<int>(attribute)]; }

template <Attribute Which> class Parser : public ParsedAttrInfo {
public:
  Parser() {
    // __has_cpp_attribute ignores the scope of a plugin's attribute, so the bare names must be here too.
    static constexpr const char* bareName = definition.name + sizeof "gc::" - 1;
    static constexpr std::array<Spelling, 5> spellings{{{ParsedAttr::AS_CXX11, definition.name},
                                                        {ParsedAttr::AS_C23, definition.name},
                                                        {ParsedAttr::AS_GNU, definition.gnuName},
                                                        {ParsedAttr::AS_CXX11, bareName},
                                                        {ParsedAttr::AS_C23, bareName}}};
    Spellings = spellings;
  }

  bool diagAppertainsToDecl(Sema& sema, const ParsedAttr& attribute, const Decl* decl) const override {
    if (definition.appliesTo(decl)) return true;
    sema.Diag(attribute.getLoc(), diag::err_attribute_wrong_decl_type_str)
        << attribute << attribute.isRegularKeywordAttribute() << definition.subjects;
    return false;
  }

  // swift_attr holds any text and, unlike annotate, leaves no trace in the IR.
  AttrHandling handleDeclAttribute(Sema& sema, Decl* decl, const ParsedAttr& attribute) const override {
    decl->addAttr(SwiftAttrAttr::Create(sema.Context, definition.name, attribute.getRange()));
    return AttributeApplied;
  }

private:
  static constexpr Definition definition = definitionOf(Which);
};

template <Attribute Which> struct Registration : ParsedAttrInfoRegistry::Add<Parser<Which>> {
  Registration() : ParsedAttrInfoRegistry::Add<Parser<Which>>(definitionOf(Which).gnuName, "one of Gleaner's") {}
};

const Registration<Attribute::noCollect> noCollect;
const Registration<Attribute::finalize> finalize;
const Registration<Attribute::conservative> conservative;
const Registration<Attribute::untraced> untraced;
const Registration<Attribute::trace> trace;
const Registration<Attribute::boehm> boehm;

} // namespace

const Attr* attributeOf(const Decl& decl, Attribute attribute) {
  for (const Decl* each : decl.redecls())
    for (const SwiftAttrAttr* carrier : each->specific_attrs<SwiftAttrAttr>())
      if (carrier->getAttribute() == definitionOf(attribute).name) return carrier;
  return nullptr;
}

CXXMethodDecl* traceFunctionOf(const RecordDecl& record) {
  if (const auto* type = dyn_cast<CXXRecordDecl>(&record))
    for (CXXMethodDecl* method : type->methods())
      if (method->hasAttrs() && attributeOf(*method, Attribute::trace)) return method;
  return nullptr;
}

} // namespace gleaner::analysis
