// The program's own anonymous mapping holds the only pointers, and is later unmapped.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <sys/mman.h>

#include "case.h"

int main() {
  const size_t size = itemCount * sizeof(Item*);
  auto** items = static_cast<Item**>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  EACH(i) items[i] = makeItem(i);
  churn();
  EACH(i) CHECK(intact(items[i], i));
  munmap(items, size);
  churn();
}
