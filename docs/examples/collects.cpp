// Builds trees for a while and never deletes one. The header is needed only for gc::stats().
#include <gleaner/gc.hpp>

#include <cstdio>
#include <vector>

struct Tree {
  std::vector<Tree*> children;
};

static Tree* grow(int depth) {
  auto* tree = new Tree;
  if (depth > 0) tree->children = {grow(depth - 1), grow(depth - 1), grow(depth - 1)};
  return tree;
}

int main() {
  std::vector<Tree*> recent(8);
  for (unsigned round = 1; round <= 4000; ++round) {
    recent[round % recent.size()] = grow(8);
    if (round % 1000 != 0) continue;
    const gc::statistics now = gc::stats();
    std::printf("allocated %lu MB and deleted nothing: the heap is %lu MB after %lu collections\n",
                now.allocated_bytes >> 20, now.resident_bytes >> 20, now.collections);
  }
}
