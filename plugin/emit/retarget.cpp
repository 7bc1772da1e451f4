#include "emit/retarget.hpp"

#include "emit/typed_allocator.hpp"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/xxhash.h"

namespace gleaner::emit {

using namespace clang;

void Retargeter::retarget(const analysis::AllocationSite& site) {
  // A default argument's expression, for one, is reached from each of its uses.
  const auto* label = site.operatorNew->getAttr<AsmLabelAttr>();
  if (label && label->getLabel().starts_with(typedAllocatorPrefix)) return;

  // The number of parameters keeps apart the aligned and plain operators, which may share a descriptor.
  const std::string symbol =
      (typedAllocatorPrefix + Twine(site.operatorNew->getNumParams()) + " " + descriptorOf(site)).str();
  FunctionDecl*& allocator = allocators_[symbol];
  if (!allocator) allocator = makeTypedAllocator(*site.operatorNew, symbol);

  if (site.callSlot)
    *site.callSlot = makeCall(*allocator, *cast<CallExpr>(site.expression));
  else
    cast<CXXNewExpr>(site.expression)->setOperatorNew(allocator);
}

std::string Retargeter::descriptorOf(const analysis::AllocationSite& site) {
  PrintingPolicy policy = context_.getPrintingPolicy();
  policy.AnonymousTagLocations = false; // Paths would make builds irreproducible.
  const model::Layout layout =
      site.request.isArray ? layouts_.ofElement(site.element) : layouts_.ofObject(site.element);
  return model::writeDescriptor(layout, site.request,
                                site.element.getCanonicalType().getUnqualifiedType().getAsString(policy));
}

// With the original's name and type it still counts as a replaceable allocator, so constant evaluation accepts it.
FunctionDecl* Retargeter::makeTypedAllocator(const FunctionDecl& original, StringRef symbol) {
  const SourceLocation location = original.getLocation();
  auto* copy =
      FunctionDecl::Create(context_, context_.getTranslationUnitDecl(), location, location, original.getDeclName(),
                           original.getType(), context_.getTrivialTypeSourceInfo(original.getType()), SC_None);
  SmallVector<ParmVarDecl*> parameters;
  for (const ParmVarDecl* parameter : original.parameters()) {
    parameters.push_back(
        ParmVarDecl::Create(context_, copy, {}, {}, nullptr, parameter->getType(), nullptr, SC_None, nullptr));
    parameters.back()->setScopeInfo(0, parameter->getFunctionScopeIndex());
  }
  copy->setParams(parameters);
  copy->setImplicit();
  for (const Attr* attribute : original.attrs())
    if (isa<AllocSizeAttr, AllocAlignAttr, ReturnsNonNullAttr>(attribute)) copy->addAttr(attribute->clone(context_));
  copy->addAttr(AsmLabelAttr::CreateImplicit(context_, symbol));

  // A precompiled header's reader would merge the copies and give one type another's descriptor. It tells functions
  // apart by their enable_if conditions, so each gets a different one that is always true.
  const llvm::APInt distinct(64, llvm::xxh3_64bits(symbol) | 1);
  copy->addAttr(EnableIfAttr::CreateImplicit(
      context_, IntegerLiteral::Create(context_, distinct, context_.UnsignedLongLongTy, {}), ""));
  return copy;
}

Expr* Retargeter::makeCall(FunctionDecl& callee, CallExpr& original) {
  Expr* name =
      DeclRefExpr::Create(context_, {}, {}, &callee, false, original.getBeginLoc(), callee.getType(), VK_LValue);
  Expr* pointer = ImplicitCastExpr::Create(context_, context_.getPointerType(callee.getType()),
                                           CK_FunctionToPointerDecay, name, nullptr, VK_PRValue, {});
  return CallExpr::Create(context_, pointer, {original.getArgs(), original.getNumArgs()}, original.getType(),
                          VK_PRValue, original.getRParenLoc(), {});
}

} // namespace gleaner::emit
