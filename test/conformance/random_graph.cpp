// Threads rewire a shared graph at random while collections run, and check every edge against a model made of numbers.
// RUN: %gxx %s -o %t && %each-mode %t 1
// RUN: env GLEANER_VERIFY=1 GLEANER_STRESS=5000 GLEANER_THREADS=2 %t 2
// RUN: %control
#include <algorithm>
#include <array>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "case.h"

struct Node;

// The model of an edge is the id that its target must have.
struct Edge {
  Node* target = nullptr;
  long id = 0;
};

struct Node {
  long id;
  Item* item;
  size_t edgeCount;
  Edge* edges;
};

static std::array<Edge, 2000> entries;
static std::mutex graph; // Held to follow or change an edge, but not while a thread holds nodes of its own.

class Mutator {
public:
  Mutator(unsigned seed, long thread) : random_(seed * 100 + thread), nextId_(thread << 32) {}

  void run() {
    for (int step = 0; step < 150'000; ++step) {
      Edge& hand = hands_[pick(hands_.size())];
      if (pick(3) == 0) hand = makeNode();
      const std::scoped_lock guard(graph);
      Edge& edge = walk();
      // A swap hides a node from the marker: it leaves one place and turns up in another that may be scanned already.
      if (pick(2) == 0)
        std::swap(edge, hand);
      else
        hand = edge;
    }
  }

private:
  size_t pick(size_t count) { return random_() % count; }

  Edge makeNode() {
    const long id = ++nextId_;
    const size_t edgeCount = pick(2000) == 0 ? 1 + pick(20'000) : 1 + pick(pick(20) == 0 ? 100 : 3);
    auto* edges = new Edge[edgeCount];
    edges[pick(edgeCount)] = hands_[pick(hands_.size())];
    for (size_t garbage = pick(4); garbage > 0; --garbage) delete[] new Item*[1 + pick(40)]{makeItem(-1)};
    return {new Node{id, makeItem(id), edgeCount, edges}, id};
  }

  Edge& walk() {
    Edge* edge = &entries[pick(entries.size())];
    while (edge->target) {
      const Node& node = *edge->target;
      CHECK(node.id == edge->id && intact(node.item, node.id));
      if (pick(8) == 0) break;
      edge = &node.edges[pick(node.edgeCount)];
    }
    return *edge;
  }

  std::mt19937_64 random_;
  long nextId_;
  std::array<Edge, 16> hands_{};
};

int main(int argc, char** argv) {
  const unsigned seed = argc > 1 ? strtoul(argv[1], nullptr, 10) : 0;
  std::vector<std::jthread> threads;
  for (long thread = 1; thread <= 4; ++thread) threads.emplace_back([=] { Mutator(seed, thread).run(); });
}
