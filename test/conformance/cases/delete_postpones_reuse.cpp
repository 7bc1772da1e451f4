// delete runs the destructor at once, but the memory is not reused while a pointer to it remains.
// RUN: %gxx %s -o %t && %each-mode %t
#include <set>

#include "case.h"

static long destroyed;
struct Counted {
  long id;
  ~Counted() { ++destroyed; }
};

int main() {
  std::set<void*> dangling;
  EACH(i) {
    Counted* volatile counted = new Counted{i};
    char* volatile bytes = new char[1L << i % 18];
    dangling.insert({counted, bytes});
    delete counted;
    delete[] bytes;
    delete[] bytes;
    CHECK(destroyed == i + 1);
  }
  churn();
  CHECK(dangling.size() == 2 * itemCount);
  EACH(i) CHECK(!dangling.contains(new Counted{i}) && !dangling.contains(new char[1L << i % 18]));
}
