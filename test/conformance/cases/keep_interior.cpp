// A pointer to a second base class is the only pointer to the object.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include "case.h"

struct First {
  Item* item;
};
struct Second {
  long id;
};
struct Both : First, Second {};

int main() {
  auto** seconds = new Second*[itemCount];
  EACH(i) seconds[i] = new Both{{makeItem(i)}, {i}};
  escape(seconds);
  churn();
  EACH(i) CHECK(intact(static_cast<Both*>(seconds[i])->item, i));
}
