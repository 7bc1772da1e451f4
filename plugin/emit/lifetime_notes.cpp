// A finalizer is armed after the new-expression that makes its object, not by its constructor: an aggregate has none.
#include "emit/lifetime_notes.hpp"

#include "analysis/attributes.hpp"
#include "analysis/library_rules.hpp"
#include "analysis/statements.hpp"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/FormatVariadic.h"

namespace gleaner::emit {

using namespace clang;
using analysis::Note;
using Details = NoteWriter::Details;

namespace {

// The expression that initialises an object of class type in place, such as a temporary or a parameter.
QualType typeMadeBy(const Stmt& statement) {
  const auto* expression = dyn_cast<Expr>(&statement);
  return expression && expression->isPRValue() ? expression->getType() : QualType();
}

void addFunctionKeys(const std::vector<model::Step>& steps, llvm::SmallSetVector<std::uint64_t, 4>& keys) {
  for (const model::Step& step : steps) {
    if (step.kind == abi::StepKind::traced) keys.insert(step.key);
    addFunctionKeys(step.body, keys);
  }
}

} // namespace

// Quicker than a layout, which most classes never need.
bool LifetimeNotes::hasFinalizers(QualType type) {
  const CXXRecordDecl* record = sema_.Context.getBaseElementType(type)->getAsCXXRecordDecl();
  if (!record || !record->isCompleteDefinition() || record->hasTrivialDestructor()) return false;
  if (const auto known = hasFinalizers_.find(record); known != hasFinalizers_.end()) return known->second;
  const auto holds = [&](const auto& part) { return hasFinalizers(part.getType()); };
  const bool has = analysis::isFinalized(*record) ||
                   (!record->isUnion() && (llvm::any_of(record->bases(), holds) ||
                                           llvm::any_of(llvm::make_pointee_range(record->fields()), holds)));
  return hasFinalizers_[record] = has;
}

void LifetimeNotes::noteRecord(CXXRecordDecl& record) {
  // Sema must define these while it still can, whether or not the program calls them.
  if (CXXMethodDecl* trace = analysis::traceFunctionOf(record))
    sema_.MarkFunctionReferenced(record.getLocation(), trace);
  if (!analysis::isFinalized(record)) return;
  if (CXXDestructorDecl* destructor = sema_.LookupDestructor(&record); destructor && !destructor->isDeleted())
    sema_.MarkFunctionReferenced(record.getLocation(), destructor);
  record.forallBases([&](const CXXRecordDecl* base) {
    basesOfFinalized_.insert(base);
    return true;
  });
}

void LifetimeNotes::describe(const model::Layout& layout, SourceLocation location, std::uint64_t number,
                             llvm::function_ref<void(const Details&)> write) {
  llvm::SmallSetVector<std::uint64_t, 4> keys;
  addFunctionKeys(layout.steps(), keys);
  SmallVector<Expr*> mentions;
  for (const std::uint64_t key : keys) mentions.push_back(notes_.mention(layouts_.functionFor(key), key, location));
  write({number, model::writeDescriptor(layout, {}, "finalizers"), mentions});
}

void LifetimeNotes::noteTraced(Stmt*& slot, const model::Layout& layout) {
  if (layout.has(abi::StepKind::traced))
    describe(layout, slot->getBeginLoc(), 0,
             [&](const Details& details) { notes_.around(slot, Note::mention, {.extras = details.extras}); });
}

void LifetimeNotes::noteNew(Stmt*& slot, CXXNewExpr& expression) {
  const QualType type = expression.getAllocatedType();
  if (expression.isInstantiationDependent() || !expression.getOperatorNew()) return;
  // With any other operator new, it is an error.
  if (!expression.getOperatorNew()->isReplaceableGlobalAllocationFunction() && noCollect_.forbids(type))
    notes_.around(slot, Note::manual, {});
  if (!hasFinalizers(type)) return;
  model::Layout layout = layouts_.ofFinalizers(type);
  std::uint64_t pairing = 0;
  if (const std::optional<Expr*> count = expression.getArraySize()) {
    // Code generation would fold a note around a constant away.
    if (Expr::EvalResult constant; (*count)->EvaluateAsInt(constant, sema_.Context))
      layout = model::Layout::arrayOf(layout, constant.Val.getInt().getZExtValue());
    else
      notes_.around(*expression.raw_arg_begin(), Note::remember, {pairing = keys_.of(expression.getBeginLoc())});
  }
  describe(layout, expression.getBeginLoc(), pairing,
           [&](const Details& details) { notes_.around(slot, Note::constructed, details); });
}

void LifetimeNotes::noteInCoroutine(Stmt& statement, CoroutineBodyStmt& coroutine) {
  bool needsDestruction = false;
  if (auto* declaration = dyn_cast<DeclStmt>(&statement)) {
    // Code generation expects the promise and each parameter to be alone in their statements.
    const bool isOrdinary =
        &statement != coroutine.getPromiseDeclStmt() && !llvm::is_contained(coroutine.getParamMoves(), &statement);
    for (Decl* decl : SmallVector<Decl*>(declaration->decls()))
      if (auto* variable = dyn_cast<VarDecl>(decl); variable && variable->hasLocalStorage()) {
        needsDestruction = needsDestruction || noCollect_.forbids(variable->getType());
        const bool isCondition = declaration->getEndLoc() == variable->getEndLoc(); // It has no semicolon.
        if (isOrdinary && !isCondition && hasFinalizers(variable->getType()))
          describe(layouts_.ofFinalizers(variable->getType()), variable->getLocation(), 0,
                   [&](const Details& details) { notes_.after(*declaration, *variable, Note::constructed, details); });
      }
  } else if (const QualType made = typeMadeBy(statement); !made.isNull()) {
    needsDestruction = noCollect_.forbids(made);
  }
  if (needsDestruction)
    for (Stmt*& child : coroutine.children())
      if (child && child == coroutine.getAllocate()) notes_.around(child, Note::manual, {});
}

void LifetimeNotes::noteStatement(Stmt*& slot, ValueDecl& definition) {
  Stmt& statement = *analysis::unwrapped(slot);
  if (auto* coroutine = dyn_cast_or_null<CoroutineBodyStmt>(definition.getBody()))
    noteInCoroutine(statement, *coroutine);
  if (auto* expression = dyn_cast<CXXNewExpr>(&statement)) noteNew(slot, *expression);

  // C has no constructors: a block gets its type from the cast of what malloc, or a wrapper of it, returned.
  const auto* conversion = dyn_cast<CastExpr>(&statement);
  if (conversion && conversion->getCastKind() == CK_BitCast && conversion->getType()->isPointerType() &&
      isa<CallExpr>(analysis::withoutCasts(conversion)) &&
      noCollect_.forbids(conversion->getType()->getPointeeType()) && !analysis::isInLibrary(definition))
    notes_.around(slot, Note::manual, {});
}

void LifetimeNotes::noteUnionMembers(CXXConstructorDecl& constructor) {
  const ASTContext& context = sema_.Context;
  model::Layout layout = model::Layout::numbers(0);
  for (const CXXCtorInitializer* initializer : constructor.inits()) {
    const FieldDecl* field = initializer->getAnyMember();
    const IndirectFieldDecl* path = initializer->getIndirectMember();
    const auto isInUnion = [](const NamedDecl* step) { return cast<FieldDecl>(step)->getParent()->isUnion(); };
    if (!field || !(path ? llvm::any_of(path->chain(), isInUnion) : isInUnion(field)) ||
        !hasFinalizers(field->getType()))
      continue;
    if (layout.size() == 0)
      layout = model::Layout::numbers(
          context.getTypeSizeInChars(constructor.getFunctionObjectParameterType()).getQuantity());
    const std::uint64_t bits = path ? context.getFieldOffset(path) : context.getFieldOffset(field);
    layout.place(layouts_.ofFinalizers(field->getType()), bits / context.getCharWidth());
  }
  if (layout.size() > 0)
    describe(layout, constructor.getLocation(), 0,
             [&](const Details& details) { notes_.atStartOf(constructor, Note::constructed, details); });
}

void LifetimeNotes::noteDropping(CXXMethodDecl& method, QualType element) {
  if (element->isIncompleteType() || analysis::isByte(element)) return;
  const model::Layout layout = layouts_.ofObject(element);
  if (!layout.holdsPointers() && !layout.has(abi::StepKind::bytes) && !layout.has(abi::StepKind::traced)) return;
  const FieldDecl* count = analysis::inplaceCountOf(*method.getParent());
  if (!count) return notes_.atStartOf(method, Note::wipe, {layout.size()});
  const ASTContext& context = sema_.Context;
  const std::string text =
      llvm::formatv("{0} {1} {2}", context.getFieldOffset(count) / context.getCharWidth(),
                    context.getTypeSize(count->getType()), analysis::hasName(method, {"swap"}) ? 2 : 1);
  notes_.atStartOf(method, Note::shrinks, {layout.size(), text});
}

void LifetimeNotes::noteFunction(FunctionDecl& function) {
  auto* method = dyn_cast<CXXMethodDecl>(&function);
  if (!method || !method->isImplicitObjectMemberFunction() || method->isTrivial() || method->hasAttr<NakedAttr>())
    return;
  const CXXRecordDecl& record = *method->getParent();
  if (auto* constructor = dyn_cast<CXXConstructorDecl>(method)) {
    noteUnionMembers(*constructor);
  } else if (isa<CXXDestructorDecl>(method)) {
    if (analysis::isFinalized(record)) notes_.atStartOf(*method, Note::destructor, {keys_.ofFunction(*method)});
  } else if (const std::size_t bytes = analysis::bytesInBlockMappedBy(function)) {
    notes_.atStartOf(*method, Note::mapped, {bytes});
  } else if (const QualType element = analysis::droppedElement(function); !element.isNull()) {
    noteDropping(*method, element);
  } else if (!analysis::isInLibrary(record) &&
             (basesOfFinalized_.contains(&record) || hasFinalizers(method->getFunctionObjectParameterType()))) {
    notes_.atStartOf(*method, Note::keepThis, {});
  }
}

} // namespace gleaner::emit
