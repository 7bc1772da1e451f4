// A pointer field carries a counter in its top 16 bits.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include "case.h"

int main() {
  auto** items = new Item*[itemCount];
  EACH(i) items[i] = reinterpret_cast<Item*>(reinterpret_cast<uintptr_t>(makeItem(i)) | uintptr_t(i + 1) << 48);
  escape(items);
  churn();
  EACH(i) CHECK(intact(reinterpret_cast<Item*>(reinterpret_cast<uintptr_t>(items[i]) << 16 >> 16), i));
}
