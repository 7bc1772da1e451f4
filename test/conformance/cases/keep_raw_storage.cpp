// Objects constructed in storage whose own type holds no pointers: bytes, and an empty aligned struct.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <memory>

#include "case.h"

struct Holder {
  Item* item;
};
struct alignas(8) Empty {};

OPAQUE static Holder* fill(void* storage) {
  auto* holders = static_cast<Holder*>(storage);
  EACH(i) new (holders + i) Holder{makeItem(i)};
  return holders;
}

int main() {
  Holder* inBytes = fill(new char[itemCount * sizeof(Holder)]);
  Holder* inEmpties = fill(std::allocator<Empty>().allocate(itemCount));
  churn();
  EACH(i) CHECK(intact(inBytes[i].item, i) && intact(inEmpties[i].item, i));
}
