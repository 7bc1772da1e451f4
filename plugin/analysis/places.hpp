// Names the places in which a number or an untyped pointer can be. All elements of one type are one place, as is a
// field in all its objects and a parameter in all its calls.
#pragma once

#include "analysis/type_layouts.hpp"
#include "model/flow_graph.hpp"

namespace gleaner::analysis {

using model::Place;

// Tags go in an address's low bits and its top 17.
inline bool touchesOnlyTags(std::int64_t constant) { return (constant & 0x0000'7fff'ffff'fff0) == 0; }

bool isObjectPointer(clang::QualType type);
bool isVirtual(const clang::FunctionDecl& function);

// A pointer that says nothing of what it points to.
bool isUntypedPointer(clang::QualType type);

// The parameters and result that a call reaches. One place serves all functions that an indirect call may reach.
struct Callee {
  const clang::FunctionDecl* function; // If all its callers are in this unit,
  abi::Key key;                        // or else this.
};

class Places {
public:
  Places(clang::ASTContext& context, Keys& keys, TypeLayouts& layouts, model::FlowGraph& graph)
      : context_(context), keys_(keys), layouts_(layouts), graph_(graph) {}

  // These give no place for a type that cannot carry an address. A reference has the place of what it refers to.
  Place temporary(clang::QualType type);
  Place of(const clang::ValueDecl& decl);
  Place elements(clang::QualType type);
  Place parameter(Callee callee, unsigned index, clang::QualType type);
  Place result(Callee callee, clang::QualType type) { return parameter(callee, ~0U, type); }

  // All objects of any type, as memory that may be reused.
  Place memoryOf(clang::QualType type) { return {keys_.of(type), Place::Kind::elements}; }
  // That of the record, for a member that has no room of its own for an address. Otherwise none.
  Place memoryBehind(const clang::Expr* member);
  static Place text() { return {Keys::ofText(), Place::Kind::elements}; }
  static Place functionPointers() { return {Keys::ofFunctionPointers(), Place::Kind::elements}; }
  static Place bytes() { return {Keys::of("numbers that were copied into bytes"), Place::Kind::elements}; }
  static Place patchedPointers() { return {Keys::of("pointers that are written in parts"), Place::Kind::elements}; }
  static Place rawCopies() { return {Keys::of("what is read as bytes through a void*"), Place::Kind::elements}; }
  Place variadicArguments(Callee callee) { return parameter(callee, ~1U, context_.LongTy); }
  Place thrown(clang::QualType type) { return result({nullptr, Keys::of("throw")}, type); }
  static Place anyVariadicArguments() { return {Keys::of("..."), Place::Kind::shared}; }
  static Place threadKeys() { return {Keys::of("what thread-specific keys hold"), Place::Kind::shared}; }
  Place argumentsIn(const clang::VarDecl& list) { return local(&list, 0, context_.LongTy); }

  Place wordIn(const clang::VarDecl& localUnion) { return local(&localUnion, 0, context_.LongTy); }

  // Where an expression points, as a place that lasts until the whole program is known.
  Place targetOf(const clang::Expr& pointer) {
    return {Keys::of("*", keys_.of(pointer.getExprLoc())), Place::Kind::shared};
  }

  // The places of the wide numbers in an object.
  llvm::SmallVector<Place> wideNumbersIn(clang::QualType type);

  Callee direct(const clang::FunctionDecl& function);
  Callee indirect(clang::QualType functionType) { return {nullptr, keys_.of(functionType)}; }
  Callee exported(clang::QualType functionType) { return {nullptr, Keys::of("dlsym", keys_.of(functionType))}; }
  static Callee anyCast() { return {nullptr, Keys::of("a function that was cast")}; }
  Callee named(const clang::FunctionDecl& function); // Or any that overrides it.

  bool holdsPointers(clang::QualType type) { return layouts_.ofObject(type).holdsPointers(); }

  bool mayHoldPointers(clang::QualType type);

  // The key of a type that holds pointers or storage, or 0.
  abi::Key viewOf(clang::QualType type);

private:
  Place make(clang::QualType type, Place::Kind kind, llvm::function_ref<abi::Key()> key);
  Place local(const void* owner, unsigned index, clang::QualType type);

  clang::ASTContext& context_;
  Keys& keys_;
  TypeLayouts& layouts_;
  model::FlowGraph& graph_;
  llvm::DenseMap<std::pair<const void*, unsigned>, abi::Key> locals_;
};

} // namespace gleaner::analysis
