#include "analysis/allocation_sites.hpp"

#include <algorithm>

#include "analysis/attributes.hpp"
#include "analysis/library_rules.hpp"
#include "analysis/statements.hpp"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/TargetInfo.h"

namespace gleaner::analysis {
namespace {

using namespace clang;
using Site = std::optional<AllocationSite>;

model::Request requestOf(const FunctionDecl& operatorNew) {
  model::Request request;
  request.arrayOperator = operatorNew.getOverloadedOperator() == OO_Array_New;
  request.nothrow = operatorNew.parameters().back()->getType()->isReferenceType();
  return request;
}

Site newExpression(const ASTContext& context, CXXNewExpr& expression) {
  FunctionDecl* operatorNew = expression.getOperatorNew();
  if (expression.isInstantiationDependent() || !operatorNew) return {};
  const bool isBoehms = isBoehmNew(context, expression);
  if (!isBoehms && !operatorNew->isReplaceableGlobalAllocationFunction()) return {};
  const QualType element = context.getBaseElementType(expression.getAllocatedType());
  model::Request request = requestOf(*operatorNew);
  request.isArray = expression.isArray();
  request.malloc = request.boehm = request.boehmNew = isBoehms;
  // The Itanium ABI's rule for the count in front of an array.
  if (request.isArray && (expression.doesUsualArrayDeleteWantSize() || element.isDestructedType()))
    request.cookie = std::max<std::uint64_t>(
        abi::wordSize, context.getPreferredTypeAlignInChars(expression.getAllocatedType()).getQuantity());
  return AllocationSite{&expression, operatorNew, element, request};
}

// Sema leaves no mark of the overload that it chose, but gives its type to the callee. libc++ 19 calls a function of
// its own, with a size and an alignment, which would choose by that alignment.
bool isChosen(const ASTContext& context, const FunctionDecl& operatorNew, const CallExpr& call, QualType element) {
  if (call.getBuiltinCallee() != 0) return context.hasSameType(operatorNew.getType(), call.getCallee()->getType());
  if (context.getTypeAlign(element) <= context.getTargetInfo().getNewAlign()) return operatorNew.getNumParams() == 1;
  return operatorNew.getNumParams() == 2 && operatorNew.getParamDecl(1)->getType()->isAlignValT();
}

Site allocatorCall(const ASTContext& context, CallExpr& call, const ValueDecl& definition) {
  const auto* function = dyn_cast<FunctionDecl>(&definition);
  const FunctionDecl* callee = call.getDirectCallee();
  if (!function || !callee ||
      (call.getBuiltinCallee() != Builtin::BI__builtin_operator_new && !isUntypedAllocate(*callee)))
    return {};
  const QualType element = allocatorElement(*function);
  if (element.isNull()) return {};
  const DeclarationName name = function->getASTContext().DeclarationNames.getCXXOperatorName(OO_New);
  for (NamedDecl* candidate : context.getTranslationUnitDecl()->lookup(name)) {
    auto* operatorNew = dyn_cast<FunctionDecl>(candidate);
    if (!operatorNew || !isChosen(context, *operatorNew, call, element)) continue;
    model::Request request = requestOf(*operatorNew);
    request.isArray = request.container = !isNode(element);
    return AllocationSite{&call, operatorNew, element, request};
  }
  return {};
}

// Splits a size into its factors, leaving out those that are 1.
void addFactors(const Expr* size, SmallVectorImpl<const Expr*>& factors) {
  size = size->IgnoreParenCasts();
  const auto* literal = dyn_cast<IntegerLiteral>(size);
  if (const auto* product = dyn_cast<BinaryOperator>(size); product && product->getOpcode() == BO_Mul) {
    addFactors(product->getLHS(), factors);
    addFactors(product->getRHS(), factors);
  } else if (!literal || literal->getValue() != 1) {
    factors.push_back(size);
  }
}

// A structure that ends in an array may be meant to run on into the rest of its block.
bool mayHaveTail(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  const FieldDecl* last = nullptr;
  if (record)
    for (const FieldDecl* field : record->getDefinition()->fields()) {
      if (record->isUnion() && mayHaveTail(field->getType())) return true;
      last = field;
    }
  return type->isArrayType() || (last && mayHaveTail(last->getType()));
}

Site mallocCall(const ASTContext& context, CastExpr& conversion) {
  if (conversion.getCastKind() != CK_BitCast || !conversion.getType()->isPointerType()) return {};
  auto* call = dyn_cast<CallExpr>(conversion.getSubExpr()->IgnoreParens());
  const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  if (!callee || !callee->isExternC()) return {};
  const bool isBoehms = attributeOf(*callee, Attribute::boehm) != nullptr;
  if (!isBoehms && !hasName(*callee, {"malloc", "calloc", "realloc"})) return {};
  const QualType element = conversion.getType()->getPointeeType();
  if (element->isIncompleteType() || element->isFunctionType() || element->isVariablyModifiedType()) return {};

  const bool reallocates = callee->getName() == "realloc";
  SmallVector<const Expr*> factors;
  for (const Expr* argument : llvm::drop_begin(call->arguments(), reallocates && call->getNumArgs() > 0 ? 1 : 0))
    addFactors(argument, factors);
  std::size_t sizes = 0;
  for (const Expr* factor : factors)
    if (const auto* trait = dyn_cast<UnaryExprOrTypeTraitExpr>(factor); trait && trait->getKind() == UETT_SizeOf) {
      if (!context.hasSameUnqualifiedType(trait->getTypeOfArgument(), element)) return {};
      ++sizes;
    }
  const bool isArray = factors.size() > 1 || reallocates;
  if (sizes != 1 || (isArray && mayHaveTail(element))) return {};
  return AllocationSite{call, nullptr, element, {.isArray = isArray, .malloc = true, .boehm = isBoehms}};
}

} // namespace

bool isBoehmNew(const ASTContext& context, const CXXNewExpr& expression) {
  const auto isZero = [&](const Expr* argument) {
    Expr::EvalResult result;
    return !argument->isValueDependent() && argument->EvaluateAsRValue(result, context) && !result.HasSideEffects &&
           (result.Val.isInt() ? result.Val.getInt() == 0 : result.Val.isLValue() && result.Val.isNullPointer());
  };
  return attributeOf(*expression.getOperatorNew(), Attribute::boehm) &&
         llvm::all_of(expression.placement_arguments(), isZero);
}

Site allocationAt(Stmt& statement, const ValueDecl& definition) {
  const ASTContext& context = definition.getASTContext();
  if (auto* expression = dyn_cast<CXXNewExpr>(&statement)) return newExpression(context, *expression);
  if (auto* call = dyn_cast<CallExpr>(&statement)) return allocatorCall(context, *call, definition);
  if (auto* conversion = dyn_cast<CastExpr>(&statement)) return mallocCall(context, *conversion);
  return {};
}

} // namespace gleaner::analysis
