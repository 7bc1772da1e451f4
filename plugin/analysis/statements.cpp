#include "analysis/statements.hpp"

#include "analysis/notes.hpp"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"

namespace gleaner::analysis {

using namespace clang;

namespace {

// Expressions can be very deep, so this does not recurse.
void walk(Stmt*& root, llvm::function_ref<void(Stmt*&)> visit) {
  SmallVector<Stmt**, 64> pending{&root};
  while (!pending.empty()) {
    Stmt*& slot = *pending.pop_back_val();
    Stmt* statement = unwrapped(slot);
    if (!statement || isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr>(statement)) continue;
    visit(slot);
    const std::size_t first = pending.size();
    const auto* lambda = dyn_cast<LambdaExpr>(statement);
    for (Stmt*& child : statement->children())
      if (!lambda || pending.size() - first < lambda->capture_size()) pending.push_back(&child);
    if (const auto* declaration = dyn_cast<DeclStmt>(statement))
      for (VarDecl* variable : variablesOf(*declaration))
        if (variable->hasInit() && !llvm::is_contained(declaration->decls(), variable))
          pending.push_back(variable->getInitAddress());
    std::reverse(pending.begin() + static_cast<std::ptrdiff_t>(first), pending.end());
    // A filler is never an expression that gets a note itself.
    if (auto* list = dyn_cast<InitListExpr>(statement); list && list->hasArrayFiller()) {
      Stmt* filler = list->getArrayFiller();
      walk(filler, visit);
    }
  }
}

void walk(ASTContext& context, CXXCtorInitializer& initializer, llvm::function_ref<void(Stmt*&)> visit) {
  Stmt* root = initializer.getInit();
  walk(root, visit);
  if (root == initializer.getInit()) return;
  // Only a member can be a scalar, and its initialiser has no setter.
  const auto rebuild = [&](auto* member) {
    return CXXCtorInitializer(context, member, initializer.getMemberLocation(), initializer.getLParenLoc(),
                              cast<Expr>(root), initializer.getRParenLoc());
  };
  const int order = initializer.getSourceOrder();
  initializer = initializer.getMember() ? rebuild(initializer.getMember()) : rebuild(initializer.getIndirectMember());
  if (order >= 0) initializer.setSourceOrder(order);
}

} // namespace

const CallExpr* asNote(const Stmt* statement) {
  const auto* call = dyn_cast_or_null<CallExpr>(statement);
  const FunctionDecl* callee = call && call->getNumArgs() > 3 ? call->getDirectCallee() : nullptr;
  const auto* label = callee ? callee->getAttr<AsmLabelAttr>() : nullptr;
  return label && label->getLabel().starts_with(notePrefix) ? call : nullptr;
}

const CallExpr* findNote(const Stmt* statement, Note kind) {
  const CallExpr* note = asNote(statement);
  return !note || kindOf(*note) == kind ? note : findNote(note->getArg(0), kind);
}

Note kindOf(const CallExpr& note) {
  return static_cast<Note>(cast<IntegerLiteral>(note.getArg(1))->getValue().getZExtValue());
}
std::uint64_t numberOf(const CallExpr& note) { return cast<IntegerLiteral>(note.getArg(2))->getValue().getZExtValue(); }

Stmt* unwrapped(Stmt* statement) {
  if (auto* argument = dyn_cast_or_null<CXXDefaultArgExpr>(statement)) return unwrapped(argument->getExpr());
  if (auto* initializer = dyn_cast_or_null<CXXDefaultInitExpr>(statement)) return unwrapped(initializer->getExpr());
  return asNote(statement) ? unwrapped(cast<CallExpr>(statement)->getArg(0)) : statement;
}

const Expr* withoutCasts(const Expr* expression) {
  while (true) {
    expression = cast<Expr>(unwrapped(const_cast<Expr*>(expression->IgnoreParens())));
    const auto* conversion = dyn_cast<CastExpr>(expression);
    if (conversion && llvm::is_contained({CK_NoOp, CK_BitCast, CK_LValueToRValue}, conversion->getCastKind()))
      expression = conversion->getSubExpr();
    else if (!isa<ParenExpr>(expression))
      return expression;
  }
}

const Expr* withoutConversions(const Expr* expression) {
  const auto* inner = cast<Expr>(unwrapped(const_cast<Expr*>(expression->IgnoreParenCasts())));
  return inner == expression ? inner : withoutConversions(inner);
}

const ValueDecl* variableOf(const Expr* expression) {
  expression = withoutCasts(expression);
  if (const auto* step = dyn_cast<UnaryOperator>(expression); step && step->isIncrementDecrementOp())
    return variableOf(step->getSubExpr());
  if (const auto* step = dyn_cast<CompoundAssignOperator>(expression)) return variableOf(step->getLHS());
  if (const auto* member = dyn_cast<MemberExpr>(expression)) return member->getMemberDecl();
  const auto* name = dyn_cast<DeclRefExpr>(expression);
  return name ? name->getDecl() : nullptr;
}

SmallVector<const ValueDecl*> variablesIn(const Stmt& statement, Owners owners) {
  SmallVector<const ValueDecl*> variables;
  for (SmallVector<const Stmt*> pending{&statement}; !pending.empty();) {
    const Stmt* next = pending.pop_back_val();
    if (!next || isa<UnaryExprOrTypeTraitExpr>(next)) continue;
    const bool isName = isa<DeclRefExpr, MemberExpr>(next);
    if (const ValueDecl* variable = isName ? variableOf(cast<Expr>(next)) : nullptr;
        isa_and_nonnull<VarDecl, FieldDecl>(variable))
      variables.push_back(variable);
    if (!isName || owners == Owners::included) llvm::append_range(pending, next->children());
  }
  return variables;
}

BinaryOperatorKind arithmeticOf(const BinaryOperator& operation) {
  return operation.isCompoundAssignmentOp() ? BinaryOperator::getOpForCompoundAssignment(operation.getOpcode())
                                            : operation.getOpcode();
}

SmallVector<VarDecl*, 2> variablesOf(const DeclStmt& statement) {
  SmallVector<VarDecl*, 2> variables;
  for (Decl* decl : statement.decls()) {
    if (auto* variable = dyn_cast<VarDecl>(decl)) variables.push_back(variable);
    if (const auto* whole = dyn_cast<DecompositionDecl>(decl))
      for (const BindingDecl* binding : whole->bindings())
        if (VarDecl* part = binding->getBinding() ? binding->getHoldingVar() : nullptr) variables.push_back(part);
  }
  return variables;
}

void forEachField(QualType type, const FieldDecl* unionField, ArrayRef<Expr*> values,
                  llvm::function_ref<void(const FieldDecl&, const Expr*)> visit) {
  const RecordDecl* record = type->getAsRecordDecl();
  if (record && record->isUnion()) {
    if (unionField && !values.empty()) visit(*unionField, values.front());
  } else if (record) {
    const auto* derived = dyn_cast<CXXRecordDecl>(record);
    std::size_t next = derived ? derived->getNumBases() : 0;
    for (const FieldDecl* field : record->fields())
      if (!field->isUnnamedBitField() && next < values.size()) visit(*field, values[next++]);
  }
}

void forEachDefinition(Decl& decl, llvm::function_ref<void(ValueDecl&)> visit) {
  if (decl.isTemplated() || decl.isInvalidDecl()) return;
  if (auto* function = dyn_cast<FunctionDecl>(&decl)) {
    if (function->doesThisDeclarationHaveABody()) visit(*function);
  } else if (auto* variable = dyn_cast<VarDecl>(&decl)) {
    if (variable->hasInit()) visit(*variable);
  } else if (const auto* scope = dyn_cast<DeclContext>(&decl)) {
    for (Decl* inner : scope->noload_decls()) forEachDefinition(*inner, visit);
  }
}

void forEachStatement(ValueDecl& definition, llvm::function_ref<void(Stmt*&)> visit) {
  if (auto* variable = dyn_cast<VarDecl>(&definition)) {
    if (variable->getInit()) walk(*variable->getInitAddress(), visit);
    return;
  }
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&definition))
    for (CXXCtorInitializer* initializer : constructor->inits()) walk(definition.getASTContext(), *initializer, visit);
  Stmt* body = definition.getBody();
  walk(body, visit);
}

} // namespace gleaner::analysis
