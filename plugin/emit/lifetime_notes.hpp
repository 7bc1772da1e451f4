// Notes where objects with finalizers begin and end, which blocks must be manual, and where containers drop elements.
#pragma once

#include "analysis/type_layouts.hpp"
#include "checks/no_collect.hpp"
#include "emit/note_writer.hpp"
#include "llvm/ADT/DenseSet.h"

namespace gleaner::emit {

class LifetimeNotes {
public:
  LifetimeNotes(clang::Sema& sema, analysis::Keys& keys, analysis::TypeLayouts& layouts,
                checks::NoCollectCheck& noCollect, NoteWriter& notes)
      : sema_(sema), keys_(keys), layouts_(layouts), noCollect_(noCollect), notes_(notes) {}

  // Call as each class is completed.
  void noteRecord(clang::CXXRecordDecl& record);

  void noteFunction(clang::FunctionDecl& function);
  void noteStatement(clang::Stmt*& slot, clang::ValueDecl& definition);

  // Makes sure that the runtime learns the trace functions in an allocation's layout.
  void noteTraced(clang::Stmt*& slot, const model::Layout& layout);

private:
  bool hasFinalizers(clang::QualType type);
  void noteNew(clang::Stmt*& slot, clang::CXXNewExpr& expression);
  void noteInCoroutine(clang::Stmt& statement, clang::CoroutineBodyStmt& coroutine);
  void noteDropping(clang::CXXMethodDecl& method, clang::QualType element);
  void noteUnionMembers(clang::CXXConstructorDecl& constructor);
  void describe(const model::Layout& layout, clang::SourceLocation location, std::uint64_t number,
                llvm::function_ref<void(const NoteWriter::Details&)> write);

  clang::Sema& sema_;
  analysis::Keys& keys_;
  analysis::TypeLayouts& layouts_;
  checks::NoCollectCheck& noCollect_;
  NoteWriter& notes_;
  llvm::DenseSet<const clang::CXXRecordDecl*> basesOfFinalized_;
  llvm::DenseMap<const clang::CXXRecordDecl*, bool> hasFinalizers_;
};

} // namespace gleaner::emit
