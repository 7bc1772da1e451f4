// A pointer stored through the pointer member of a union.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include "case.h"

struct Slot {
  int tag;
  union {
    double real;
    long integer;
    Item* item;
  };
};

int main() {
  auto* slots = new Slot[itemCount]();
  EACH(i) slots[i].item = makeItem(i);
  escape(slots);
  churn();
  EACH(i) CHECK(intact(slots[i].item, i));
}
