// Prints the seconds that a snapshot of a search tree takes. Usage: large_heap COUNT "in order"|shuffled PATH
#include <gleaner/gc.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <span>
#include <string_view>
#include <vector>

struct Node {
  Node *left = nullptr, *right = nullptr, *parent = nullptr;
};

Node* root;

static Node* link(std::span<Node*> nodes, Node* parent) {
  if (nodes.empty()) return nullptr;
  const std::size_t middle = nodes.size() / 2;
  Node* node = nodes[middle];
  *node = {link(nodes.first(middle), node), link(nodes.subspan(middle + 1), node), parent};
  return node;
}

[[gnu::noinline]] static void build(long count, bool shuffles) {
  std::vector<Node*> nodes(count);
  for (Node*& node : nodes) node = new Node;
  if (shuffles) std::ranges::shuffle(nodes, std::mt19937_64());
  root = link(nodes, nullptr);
  std::ranges::fill(nodes, nullptr);
}

int main(int, char** argv) {
  build(std::strtol(argv[1], nullptr, 10), std::string_view(argv[2]) == "shuffled");
  const auto start = std::chrono::steady_clock::now();
  if (!gc::write_snapshot(argv[3])) return 1;
  std::printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
