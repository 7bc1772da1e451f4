// An exception in flight holds the only pointers while a destructor collects.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include "case.h"

struct Failure {
  Item* items[itemCount];
  Failure() { EACH(i) items[i] = makeItem(i); }
};
struct ChurnOnUnwind {
  ~ChurnOnUnwind() { churn(); }
};

int main() {
  try {
    ChurnOnUnwind guard;
    throw Failure();
  } catch (const Failure& failure) {
    churn();
    EACH(i) CHECK(intact(failure.items[i], i));
  }
}
