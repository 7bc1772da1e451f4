#include "emit/note_writer.hpp"

#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/Builtins.h"

namespace gleaner::emit {

using namespace clang;
using analysis::Note;

namespace {

Expr* convert(ASTContext& context, Expr* value, CastKind kind, QualType type) {
  return ImplicitCastExpr::Create(context, type, kind, value, nullptr, VK_PRValue, {});
}

Expr* referTo(ASTContext& context, ValueDecl& decl, SourceLocation location) {
  return DeclRefExpr::Create(context, {}, {}, &decl, false, location, decl.getType(), VK_LValue);
}

} // namespace

Expr* makeCall(ASTContext& context, FunctionDecl& callee, ArrayRef<Expr*> arguments, SourceLocation location) {
  Expr* pointer = convert(context, referTo(context, callee, location), CK_FunctionToPointerDecay,
                          context.getPointerType(callee.getType()));
  return CallExpr::Create(context, pointer, arguments, callee.getReturnType(), VK_PRValue, location, {});
}

FunctionDecl* declareFunction(ASTContext& context, DeclarationName name, QualType type, StringRef symbol) {
  auto* function = FunctionDecl::Create(context, context.getTranslationUnitDecl(), {}, {}, name, type,
                                        context.getTrivialTypeSourceInfo(type), SC_Extern);
  SmallVector<ParmVarDecl*> parameters;
  for (const QualType parameter : type->castAs<FunctionProtoType>()->getParamTypes()) {
    parameters.push_back(ParmVarDecl::Create(context, function, {}, {}, nullptr, parameter, nullptr, SC_None, nullptr));
    parameters.back()->setScopeInfo(0, parameters.size() - 1);
  }
  function->setParams(parameters);
  function->setImplicit();
  function->addAttr(AsmLabelAttr::CreateImplicit(context, symbol));
  return function;
}

void NoteWriter::allowForNotes(LangOptions& options) {
  constexpr std::uint64_t mostStepsInOne = 32;
  options.ConstexprStepLimit = std::min<std::uint64_t>(options.ConstexprStepLimit * mostStepsInOne, UINT32_MAX);
  options.ConstexprCallDepth = std::max<unsigned>(options.ConstexprCallDepth, options.ConstexprCallDepth + 1U);
}

Expr* NoteWriter::integer(std::uint64_t value) const {
  return IntegerLiteral::Create(context_, llvm::APInt(64, value), context_.UnsignedLongTy, {});
}

StringLiteral* NoteWriter::literal(StringRef text) const {
  return StringLiteral::Create(context_, text, StringLiteralKind::Ordinary, false,
                               context_.getStringLiteralArrayType(context_.CharTy, text.size()), SourceLocation());
}

// `extern inline` with GNU's meaning and `noinline` together make sure that its body is never emitted.
FunctionDecl& NoteWriter::noteFunction(QualType type) {
  FunctionDecl*& function = noteFunctions_[type];
  if (function) return *function;
  FunctionProtoType::ExtProtoInfo prototype;
  prototype.Variadic = true;
  function = declareFunction(context_, &context_.Idents.get("__gleaner_note"),
                             context_.getFunctionType(type, {type}, prototype),
                             (analysis::notePrefix + Twine(noteFunctions_.size())).str());
  function->addAttr(NoThrowAttr::CreateImplicit(context_));
  if (!context_.getLangOpts().CPlusPlus) return *function;
  function->setConstexprKind(ConstexprSpecKind::Constexpr);
  function->setInlineSpecified(true);
  function->addAttr(GNUInlineAttr::CreateImplicit(context_));
  function->addAttr(NoInlineAttr::CreateImplicit(context_));
  Expr* value = convert(context_, referTo(context_, *function->getParamDecl(0), {}), CK_LValueToRValue, type);
  function->setBody(CompoundStmt::Create(context_, {ReturnStmt::Create(context_, {}, value, nullptr)}, {}, {}, {}));
  return *function;
}

Expr* NoteWriter::make(Expr& value, Note kind, const Details& details) {
  StringLiteral* text = literal(details.text);
  SmallVector<Expr*> arguments{
      &value, integer(static_cast<std::uint64_t>(kind)), integer(details.number),
      convert(context_, text, CK_ArrayToPointerDecay, context_.getArrayDecayedType(text->getType()))};
  llvm::append_range(arguments, details.extras);
  return makeCall(context_, noteFunction(value.getType().getCanonicalType().getUnqualifiedType()), arguments,
                  value.getExprLoc());
}

void NoteWriter::around(Stmt*& slot, Note kind, const Details& details) {
  if (!analysis::findNote(slot, kind)) slot = make(*cast<Expr>(slot), kind, details);
}

void NoteWriter::atStartOf(CXXMethodDecl& function, Note kind, const Details& details) {
  Stmt* body = function.getBody();
  Stmt*& slot = isa<CXXTryStmt>(body) ? *body->child_begin() : body;
  auto* block = dyn_cast<CompoundStmt>(slot);
  if (!block) return; // A coroutine keeps `this` in its frame.
  for (const Stmt* statement : block->body())
    if (const CallExpr* note = analysis::asNote(statement);
        note && analysis::kindOf(*note) == kind && analysis::numberOf(*note) == details.number)
      return;
  // In a lambda, `this` is not the closure. The IR pass takes the first parameter then.
  Expr* self = function.getParent()->isLambda()
                   ? integer(0)
                   : CXXThisExpr::Create(context_, function.getLocation(), function.getThisType(), true);
  SmallVector<Stmt*> statements{make(*self, kind, details)};
  llvm::append_range(statements, block->body());
  slot = CompoundStmt::Create(context_, statements, block->getStoredFPFeaturesOrDefault(), block->getLBracLoc(),
                              block->getRBracLoc());
  function.setBody(body);
}

// The note initialises one more variable in the same statement.
void NoteWriter::after(DeclStmt& statement, VarDecl& variable, Note kind, const Details& details) {
  SmallVector<Decl*> decls(statement.decls());
  Decl** next = llvm::find(decls, &variable) + 1;
  if (const auto* other = next == decls.end() ? nullptr : dyn_cast<VarDecl>(*next);
      other && analysis::findNote(other->getInit(), kind) && other->isImplicit())
    return;
  const SourceLocation location = variable.getLocation();
  const QualType type = context_.getPointerType(variable.getType());
  Expr* address = UnaryOperator::Create(context_, referTo(context_, variable, location), UO_AddrOf, type, VK_PRValue,
                                        OK_Ordinary, location, false, {});
  auto* holder = VarDecl::Create(context_, variable.getDeclContext(), location, location,
                                 &context_.Idents.get("__gleaner_noted"), type, nullptr, SC_None);
  holder->setImplicit();
  holder->setInit(make(*address, kind, details));
  decls.insert(next, holder);
  statement.setDeclGroup(DeclGroupRef::Create(context_, decls.data(), decls.size()));
}

FunctionDecl* NoteWriter::declarePredicate(StringRef name) {
  FunctionDecl* function =
      declareFunction(context_, &context_.Idents.get(name), context_.getFunctionType(context_.BoolTy, {}, {}), name);
  function->addAttr(NoThrowAttr::CreateImplicit(context_));
  return function;
}

VarDecl* NoteWriter::declareVariable(StringRef symbol, QualType type, StorageClass storage) {
  auto* variable = VarDecl::Create(context_, context_.getTranslationUnitDecl(), {}, {}, &context_.Idents.get(symbol),
                                   type, context_.getTrivialTypeSourceInfo(type), storage);
  variable->setImplicit();
  variable->addAttr(AsmLabelAttr::CreateImplicit(context_, symbol));
  return variable;
}

// __builtin_is_constant_evaluated() || (never() && (subject.function(), never()))
Expr* NoteWriter::mention(CXXMethodDecl& function, abi::Key key, SourceLocation location) {
  if (!never_) {
    never_ = declarePredicate(analysis::neverSymbol);
    isConstantEvaluated_ = declarePredicate("gleaner.is_constant_evaluated");
    isConstantEvaluated_->dropAttr<AsmLabelAttr>();
    isConstantEvaluated_->addAttr(BuiltinAttr::CreateImplicit(context_, Builtin::BI__builtin_is_constant_evaluated));
  }
  const auto subjectOf = [&](QualType type) {
    return referTo(context_, *declareVariable((analysis::subjectPrefix + Twine(key)).str(), type, SC_Extern), location);
  };
  SmallVector<Expr*> arguments;
  for (const ParmVarDecl* parameter : function.parameters())
    arguments.push_back(subjectOf(parameter->getType().getNonReferenceType()));
  // An object's own name makes the call direct, even for a virtual function.
  Expr* member = MemberExpr::CreateImplicit(context_, subjectOf(function.getFunctionObjectParameterType()), false,
                                            &function, context_.BoundMemberTy, VK_PRValue, OK_Ordinary);
  Expr* call = CXXMemberCallExpr::Create(context_, member, arguments, context_.VoidTy, VK_PRValue, location, {});
  const auto join = [&](Expr* left, BinaryOperatorKind operation, Expr* right) {
    return BinaryOperator::Create(context_, left, right, operation, context_.BoolTy, VK_PRValue, OK_Ordinary, location,
                                  {});
  };
  const auto ask = [&](FunctionDecl* predicate) { return makeCall(context_, *predicate, {}, location); };
  return join(ask(isConstantEvaluated_), BO_LOr, join(ask(never_), BO_LAnd, join(call, BO_Comma, ask(never_))));
}

VarDecl* NoteWriter::defineBytes(StringRef symbol, StringRef bytes) {
  StringLiteral* contents = literal(bytes);
  VarDecl* variable = declareVariable(symbol, contents->getType(), SC_Static);
  variable->setInit(contents);
  variable->addAttr(UsedAttr::CreateImplicit(context_));
  return variable;
}

} // namespace gleaner::emit
