// Dropped cycles are reclaimed, through plain pointers and shared_ptr alike, and no destructor runs.
// RUN: %gxx %s -o %t && %each-mode %t
#include <memory>

#include "case.h"

struct Node {
  Node* plain;
  std::shared_ptr<Node> counted;
  double payload[20];
  ~Node() { CHECK(!"a destructor ran"); }
};

int main() {
  for (long i = 0; i < 3'000'000; ++i) {
    auto* first = new Node{};
    first->plain = new Node{first, {}, {}};
    first->counted = std::make_shared<Node>();
    first->counted->counted = first->counted;
    escape(first);
  }
  CHECK(peakMegabytes() < 100);
}
