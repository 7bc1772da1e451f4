// What a collection shows to those who check or inspect the heap. They run in a pause, with every lock held.
#pragma once

#include "roots/roots.hpp"

namespace gleaner::collector {

using ForEachRoot = FunctionRef<void(roots::VisitRoot)>;

class Observer {
public:
  // At the start of each pause, for each thread.
  virtual void beforeRetiring(const heap::ThreadCache& cache) = 0;

  // What is unmarked now is dead, and still intact.
  virtual void afterMarking(bool full) = 0;

protected:
  ~Observer() = default;
};

} // namespace gleaner::collector
