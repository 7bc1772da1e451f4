// A huge block is scanned only where it is touched, and the first write to any other page of it is seen.
// RUN: %gxx %s -o %t && %t && %t small-pages && env GLEANER_TRACKING=0 %t && env GLEANER_STRESS=50000 %t
// RUN: %control
#include <gleaner/gc.h>
#include <sys/prctl.h>

#include "case.h"

constexpr long places = 50, perPlace = itemCount / places, stride = 1'000'000;

int main(int argc, char**) {
  if (argc > 1) CHECK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
  const long tablesBefore = statusMegabytes("VmPTE:");
  auto** block = static_cast<Item**>(calloc(8 * places * stride, sizeof(Item*)));
  const auto slotOf = [&](long i) -> Item*& { return block[i / perPlace * stride + i % perPlace * 100]; };
  EACH(i) {
    slotOf(i) = makeItem(i);
    if (i % perPlace == 0) gleaner_add_external_bytes(1 << 30);
    for (long j = 0; j < 500; ++j) makeItem(-1);
  }
  churn();
  EACH(i) CHECK(intact(slotOf(i), i));
  gleaner_collect();
  churn();
  EACH(i) CHECK(intact(slotOf(i), i));
  // Reading or protecting all 3 GB would take 6 MB of page tables.
  CHECK(statusMegabytes("VmPTE:") - tablesBefore < 3);
}
