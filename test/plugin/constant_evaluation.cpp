// Allocation in constant expressions still works after its sites have been retargeted.
// RUN: %with-plugin -c %s -o %t.o
#include <string>
#include <vector>

constexpr int sum(int count) {
  const int* one = new int(1);
  const int* many = new int[count]{2};
  const std::vector<int> items(count, 3);
  const std::string text = "more than fits in the string itself";
  const int total = *one + many[0] + items.back() + static_cast<int>(text.size());
  delete one;
  delete[] many;
  return total;
}

int atRunTime(int count) { return sum(count); }
static_assert(sum(5) == 41);
