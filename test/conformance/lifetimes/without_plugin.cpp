// Other compilers can use the headers and the runtime.
// RUN: %plain-cxx -std=c++11 -pedantic %s -L%build/lib -lgleaner -Wl,-rpath,%build/lib -o %t && %each-mode %t
// RUN: g++ -std=c++11 -O2 -Wall -Wextra -Werror -I%build/include -I%S/../cases %s -L%build/lib -lgleaner -Wl,-rpath,%build/lib -o %t && %t
#include <gleaner/gc.hpp>

#include <atomic>

#include "case.h"

struct GLEANER_CONSERVATIVE Node {
  Node* next;
  long id;
};

static std::atomic<long> finalized;
static gc::weak_ptr<Node> weak[itemCount];
static Node* held[itemCount];

int main() {
  static_assert(!gc::is_no_collect<Node>::value, "only the plugin knows the attribute");
  gc::weak_map<Node, long> ids;
  EACH(i) {
    held[i] = gc::make<Node>(gc::make<Node>(nullptr, i), 0L);
    weak[i] = held[i]->next;
    ids[held[i]] = i;
    gc::on_collect(held[i]->next, [] { ++finalized; });
  }
  for (long i = 0; i < 10000000; ++i) escape(gc::make<Node>());
  gc::collect();
  CHECK(peakMegabytes() < 100 && finalized == 0);
  EACH(i) CHECK(weak[i].lock() == held[i]->next && held[i]->next->id == i && ids[held[i]] == i);

  EACH(i) held[i] = nullptr;
  escape(held);
  gc::collect();
  long alive = 0;
  EACH(i) alive += weak[i].expired() ? 0 : 1;
  CHECK(alive < 20 && finalized + alive == itemCount && ids.size() < 20);
}
