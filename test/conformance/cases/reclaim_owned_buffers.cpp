// What a dropped object owned goes with it, also where libstdc++.so made the allocation.
// RUN: %gxx %s -o %t && %each-mode %t
#include <map>
#include <string>
#include <vector>

#include "case.h"

struct Record {
  std::string name;
  std::vector<int> numbers;
  std::map<int, std::string> notes;
};

int main() {
  for (long i = 0; i < 1'000'000; ++i) {
    auto* record = new Record{std::string(300, 'n'), std::vector<int>(100), {{1, std::string(100, 'x')}}};
    record->name.append(400, 'm');
    escape(record);
  }
  CHECK(peakMegabytes() < 100);
}
