// Pointers at unaligned offsets in an array of packed structs.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include "case.h"

struct __attribute__((packed)) Entry {
  char kind;
  Item* item;
};

int main() {
  auto* entries = new Entry[itemCount];
  EACH(i) entries[i] = {'x', makeItem(i)};
  escape(entries);
  churn();
  EACH(i) CHECK(intact(entries[i].item, i));
}
