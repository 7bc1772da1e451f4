// The part of a global array that the program never touches is not scanned, and brings the heap no more headroom.
// RUN: %gxx %s -o %t && %t && env GLEANER_TRACKING=0 %t
// RUN: %control
#include <sys/prctl.h>

#include "case.h"

constexpr long stride = 25'000;
static Item* table[itemCount * stride];
static Item* initialised[itemCount * 100] = {nullptr, reinterpret_cast<Item*>(1)};

int main() {
  CHECK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0); // Or each item would touch 2 MB, where huge pages are the default.
  EACH(i)(i % 2 == 0 ? table[i * stride] : initialised[i * 100]) = makeItem(i);
  escape(table);
  escape(initialised);
  churn();
  EACH(i) CHECK(intact(i % 2 == 0 ? table[i * stride] : initialised[i * 100], i));
  CHECK(peakMegabytes() < 150);
}
