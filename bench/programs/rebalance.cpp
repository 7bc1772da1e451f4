// A large balanced tree whose keys slide at random: each step removes one and inserts another, and rotates on the way.
#include <algorithm>

#include "workload.h"

struct Node;
using Tree = Owned<Node>;
struct Node {
  Tree children[2];
  std::uint32_t key;
  int height;
};

static int height(const Tree& tree) { return tree ? tree->height : 0; }
static int lean(const Node& node) { return height(node.children[1]) - height(node.children[0]); }
static void measure(Node& node) { node.height = 1 + std::max(height(node.children[0]), height(node.children[1])); }

static void lift(Tree& tree, bool side) {
  Tree child = std::move(tree->children[side]);
  tree->children[side] = std::move(child->children[!side]);
  measure(*tree);
  child->children[!side] = std::move(tree);
  measure(*child);
  tree = std::move(child);
}

static void rebalance(Tree& tree) {
  const int tilt = lean(*tree);
  if (std::abs(tilt) < 2) {
    measure(*tree);
    return;
  }
  const bool side = tilt > 0;
  if (lean(*tree->children[side]) * tilt < 0) lift(tree->children[side], !side);
  lift(tree, side);
}

static void insert(Tree& tree, std::uint32_t key) {
  if (!tree) {
    tree = owned<Node>();
    tree->key = key;
  } else {
    insert(tree->children[key > tree->key], key);
  }
  rebalance(tree);
}

// Removes the last node on the path towards `key`, and returns its key.
static std::uint32_t removeNear(Tree& tree, std::uint32_t key) {
  const bool side = key > tree->key;
  if (!tree->children[side]) {
    const std::uint32_t removed = tree->key;
    tree = std::exchange(tree->children[!side], nullptr);
    return removed;
  }
  const std::uint32_t removed = removeNear(tree->children[side], key);
  rebalance(tree);
  return removed;
}

int main(int argc, char** argv) {
  const long keys = sizeArgument(argc, argv, 300'000);
  Random random;
  Tree tree{};
  for (long i = 0; i < keys; ++i) insert(tree, random.next());
  std::uint64_t total = 0;
  for (long i = 0; i < keys * 6; ++i) {
    total += removeNear(tree, random.next());
    insert(tree, random.next());
  }
  std::printf("%lu\n", total + height(tree));
}
