// A program's own operator new and delete still see every allocation.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %with-plugin -I%S/cases %s %build/lib/libgleaner.a -o %t.static && %t.static
#include <string>
#include <vector>

#include "case.h"

static volatile long outstanding;
constexpr size_t header = 16;

OPAQUE void* operator new(size_t size) {
  outstanding = outstanding + 1;
  return static_cast<char*>(malloc(header + size)) + header;
}

OPAQUE void operator delete(void* object) noexcept {
  outstanding = outstanding - 1;
  free(static_cast<char*>(object) - header);
}

int main() {
  const long before = outstanding;
  EACH(i) {
    const Item* item = makeItem(i);
    const int* array = new (std::nothrow) int[3];
    const std::vector<long> numbers(100);
    const std::string text(100, 'x');
    escape(array), escape(&numbers), escape(&text);
    CHECK(outstanding == before + 4);
    delete item;
    delete[] array;
  }
  CHECK(outstanding == before);
}
