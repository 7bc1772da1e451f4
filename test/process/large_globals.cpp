// The part of a global array that the program never touches is not scanned, and brings the heap no more headroom.
// RUN: %gxx %s -o %t && %t && env GLEANER_TRACKING=0 %t && %t shared
// RUN: %control
#include <sys/mman.h>
#include <sys/prctl.h>

#include "case.h"

constexpr long stride = 10'000;
static Item* table[itemCount * stride];
alignas(4096) static Item* initialised[itemCount * 100] = {nullptr, reinterpret_cast<Item*>(1)};

int main(int argc, char**) {
  const bool isShared = argc > 1; // Then all is scanned.
  if (isShared)
    CHECK(mmap(initialised, 1 << 20, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED | MAP_ANONYMOUS, -1, 0) ==
          initialised);
  CHECK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0); // Or each item would touch 2 MB, where huge pages are the default.
  EACH(i)(i % 2 == 0 ? table[i * stride] : initialised[i * 100]) = makeItem(i);
  escape(table);
  escape(initialised);
  churn();
  EACH(i) CHECK(intact(i % 2 == 0 ? table[i * stride] : initialised[i * 100], i));
  CHECK(isShared || peakMegabytes() < 150);
}
