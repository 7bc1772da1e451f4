// A pool threads its free list through spare objects whose type holds no pointers.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <new>

#include "case.h"

struct Link {
  Link* next;
  long id;
};

#ifdef CONTROL
static Link* asHeld(Link* link) { return static_cast<Link*>(disguise(link)); }
#else
static Link* asHeld(Link* link) { return link; }
#endif

int main() {
  Link* spare = nullptr;
  EACH(i) spare = asHeld(new (AS_HELD(makeItem(0))) Link{spare, i});
  escape(spare);
  churn();
  EACH(i) {
    const bool intact = asHeld(spare)->id == itemCount - 1 - i;
    CHECK(intact);
    spare = asHeld(spare)->next;
  }
}
