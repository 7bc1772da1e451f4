// A pointer one past the end is the only pointer to an array, at lengths that fill a size class exactly.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include "case.h"

static long length(long i) { return 2L << i % 9; }

int main() {
  auto** ends = new Item**[itemCount];
  EACH(i) {
    auto** array = new Item*[length(i)]();
    array[0] = makeItem(i);
    ends[i] = array + length(i);
    escape(new Item*[length(i)]());
  }
  escape(ends);
  churn();
  EACH(i) CHECK(intact(ends[i][-length(i)], i));
}
