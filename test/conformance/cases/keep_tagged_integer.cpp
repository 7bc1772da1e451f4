// The program keeps tagged pointers in an integer field and turns them back into pointers.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <vector>

#include "case.h"

class Value {
public:
  explicit Value(Item* item) : bits_(reinterpret_cast<uint64_t>(item) | 3) {}
  Item* item() const { return untag(bits_); }

private:
  static Item* untag(uint64_t word) { return reinterpret_cast<Item*>(word & ~uint64_t{7}); }
  uint64_t bits_;
};

int main() {
  std::vector<Value> values;
  EACH(i) values.emplace_back(makeItem(i));
  escape(values.data());
  churn();
  EACH(i) CHECK(intact(values[i].item(), i));
}
