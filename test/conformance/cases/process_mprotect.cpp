// The program makes one page of its own heap block unreadable.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <sys/mman.h>

#include <new>

#include "case.h"

int main() {
  const size_t page = 4096;
  auto* block = static_cast<char*>(operator new(page + itemCount * sizeof(Item*), std::align_val_t{page}));
  auto** items = reinterpret_cast<Item**>(block + page);
  EACH(i) items[i] = makeItem(i);
  CHECK(mprotect(block, page, PROT_NONE) == 0);
  churn();
  EACH(i) CHECK(intact(items[i], i));
}
