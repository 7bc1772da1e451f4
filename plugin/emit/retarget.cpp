#include "emit/retarget.hpp"

#include "analysis/statements.hpp"
#include "analysis/type_names.hpp"
#include "emit/typed_allocator.hpp"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/xxhash.h"

namespace gleaner::emit {

using namespace clang;

model::Layout Retargeter::retarget(Stmt*& slot, const analysis::AllocationSite& site) {
  model::Layout layout = site.request.isArray ? layouts_.ofElement(site.element) : layouts_.ofObject(site.element);
  // A default argument's expression, for one, is reached from each of its uses.
  const auto* label = site.operatorNew ? site.operatorNew->getAttr<AsmLabelAttr>() : nullptr;
  if (label && label->getLabel().starts_with(typedAllocatorPrefix)) return layout;

  const std::string descriptor =
      model::writeDescriptor(layout, site.request, analysis::namesOf(context_, site.element));
  if (!site.operatorNew) {
    notes_.around(*analysis::unwrapped(slot)->child_begin(), analysis::Note::block, {.text = descriptor});
    return layout;
  }

  // The number of parameters keeps apart the aligned and plain operators, which may share a descriptor.
  const std::string symbol = (typedAllocatorPrefix + Twine(site.operatorNew->getNumParams()) + " " + descriptor).str();
  FunctionDecl*& allocator = allocators_[symbol];
  if (!allocator) allocator = makeTypedAllocator(*site.operatorNew, symbol);
  // A call that does not depend on the template's arguments is shared between instantiations, so it is replaced.
  if (auto* call = dyn_cast<CallExpr>(site.expression))
    slot = makeCall(context_, *allocator, {call->getArgs(), allocator->getNumParams()}, call->getRParenLoc());
  else
    cast<CXXNewExpr>(site.expression)->setOperatorNew(allocator);
  return layout;
}

// With the original's name and type it still counts as a replaceable allocator, so constant evaluation accepts it.
FunctionDecl* Retargeter::makeTypedAllocator(const FunctionDecl& original, StringRef symbol) {
  FunctionDecl* copy = declareFunction(context_, original.getDeclName(), original.getType(), symbol);
  for (const Attr* attribute : original.attrs())
    if (isa<AllocSizeAttr, AllocAlignAttr, ReturnsNonNullAttr, SwiftAttrAttr>(attribute))
      copy->addAttr(attribute->clone(context_));

  // A precompiled header's reader would merge the copies and give one type another's descriptor. It tells functions
  // apart by their enable_if conditions, so each gets a different one that is always true.
  const llvm::APInt distinct(64, llvm::xxh3_64bits(symbol) | 1);
  copy->addAttr(EnableIfAttr::CreateImplicit(
      context_, IntegerLiteral::Create(context_, distinct, context_.UnsignedLongLongTy, {}), ""));
  return copy;
}

} // namespace gleaner::emit
