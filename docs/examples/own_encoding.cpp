#include <gleaner/gc.hpp>

#include <cstdint>
#include <cstdio>
#include <vector>

struct Node {
  long value;
};

class Inverted {
public:
  explicit Inverted(Node* node) : bits_(~reinterpret_cast<std::uintptr_t>(node)) {}
  Node* get() const { return reinterpret_cast<Node*>(~bits_); }

private:
  [[gc::trace]] void trace(gc::tracer& tracer) const { tracer(get()); }
  std::uintptr_t bits_;
};

int main() {
  std::vector<Inverted> nodes;
  nodes.reserve(1000);
  for (long value = 0; value < 1000; ++value) {
    const gc::pin<Node> untilStored(new Node{value});
    nodes.emplace_back(untilStored.get());
  }
  gc::collect();
  std::printf("%ld\n", nodes[500].get()->value);
}
