// Memory of one type that is used as another keeps what the other points to.
// RUN: %each-way 8 %gxx -fno-strict-aliasing %s -o %t
#include <memory>

#include "hiding.hpp"

struct Link {
  long id;
  Item* item;
};
struct Point {
  float x, y, z, w;
};

// A pool that knows nothing of the types that pass through it.
struct Pool {
  std::vector<void*> spare;
  OPAQUE void give(void* block) { spare.push_back(block); }
  OPAQUE void* take() {
    void* block = spare.back();
    spare.pop_back();
    return block;
  }
};

struct Way {
  Link* link;
#if WAY == 1 // A word arena.
  explicit Way(Item* item) : link(new (new uint64_t[10] + 4) Link{1, item}) {}
#elif WAY == 2
  std::vector<int> arena = std::vector<int>(100);
  explicit Way(Item* item) { link = std::construct_at(reinterpret_cast<Link*>(&arena[50]), 1, item); }
#elif WAY == 3
  explicit Way(Item* item) {
    static Pool pool;
    pool.give(new Point);
    link = static_cast<Link*>(pool.take());
    link->item = item;
  }
#elif WAY == 4 // A class's own operator new.
  struct Pooled : Link {
    static void* operator new(size_t) { return new double[2]; }
    static void operator delete(void*) {}
  };
  explicit Way(Item* item) : link(new Pooled{{1, item}}) {}
#elif WAY == 5 // A C block sized by one type and used as another.
  explicit Way(Item* item) {
    auto* points = static_cast<Point*>(malloc(2 * sizeof(Point)));
    link = reinterpret_cast<Link*>(points + 1);
    link->item = item;
  }
#elif WAY == 6 // An object that changes its kind in place, by way of its header.
  struct Header {
    int kind;
  };
  struct Number {
    Header header;
    double value;
  };
  OPAQUE static Header* number() { return &(new Number)->header; }
  explicit Way(Item* item) : link(reinterpret_cast<Link*>(number())) { link->item = item; }
#elif WAY == 7 // By way of an integer.
  explicit Way(Item* item) : link(reinterpret_cast<Link*>(reinterpret_cast<uintptr_t>(new Point) & ~uintptr_t{15})) {
    link->item = item;
  }
#elif WAY == 8 // A member of the holder itself.
  long buffer[4];
  char* bytes() { return reinterpret_cast<char*>(buffer); }
  explicit Way(Item* item) : link(new (bytes() + 16) Link{1, item}) {}
#else
  explicit Way(Item*);
#endif
  Item* item() const { return link->item; }
};

int main() {
  checkHidden<Way>();
  checkOthersStayPrecise();
}
