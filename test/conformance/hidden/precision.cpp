// Handing objects around as void*, and serialising numbers, does not tie those numbers to a tagged field.
// RUN: %gxx -fplugin-arg-gc-strict %s -o %t && %each-mode %t
#include "hiding.hpp"

struct Value {
  uintptr_t bits;
  explicit Value(Item* item) : bits(reinterpret_cast<uintptr_t>(item) | 1) {}
  Item* item() const { return reinterpret_cast<Item*>(bits & ~uintptr_t{1}); }
};

OPAQUE static void serialise(char* out, const long long* numbers) { memcpy(out, numbers, sizeof *numbers); }

int main() {
  Value value(makeItem(0));
  long long total = 0;
  char bytes[sizeof total];
  escape(&value);
  memset(static_cast<void*>(&value), 0, sizeof value);
  escape(&total);
  serialise(bytes, &total);
  checkHidden<Value>();
  checkOthersStayPrecise();
}
