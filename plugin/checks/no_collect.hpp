// The rule that a [[gc::no_collect]] type, and whatever holds one by value, stays off the collected heap.
#pragma once

#include <optional>
#include <set>
#include <utility>

#include "analysis/allocation_sites.hpp"
#include "analysis/held_types.hpp"
#include "llvm/ADT/DenseMap.h"

namespace clang {
class Sema;
}

namespace gleaner::checks {

class NoCollectCheck {
public:
  explicit NoCollectCheck(clang::Sema& sema) : sema_(sema) {}

  // Call at a function's first use, which may come long before its instantiation.
  void noteRequest(const clang::FunctionDecl& function);

  bool forbids(clang::QualType type) {
    return judge(type->getBaseElementTypeUnsafe()->getCanonicalTypeInternal()).forbidden;
  }

  // Answers gc::is_no_collect, if this class is the one that asks.
  void answerProbe(const clang::CXXRecordDecl& record);

  // A site inside a library's template is the fault of the line that led to its instantiation.
  clang::SourceLocation usersLocation(clang::SourceLocation location) const;

  // Reports an error if the site breaks the rule.
  void check(const analysis::AllocationSite& site);

private:
  struct Verdict {
    bool forbidden = false;
    std::optional<analysis::HeldType> through; // Empty where the record itself is marked.
  };

  struct Request {
    const clang::FunctionDecl* by; // The instantiation that made it, or null.
    clang::SourceLocation outermost;
  };

  Verdict judge(clang::QualType type);
  void explain(clang::QualType type);

  clang::Sema& sema_;
  llvm::DenseMap<const clang::RecordDecl*, Verdict> verdicts_;
  llvm::DenseMap<const clang::FunctionDecl*, Request> requests_;
  std::set<std::pair<clang::SourceLocation, const clang::RecordDecl*>> reported_;
};

} // namespace gleaner::checks
