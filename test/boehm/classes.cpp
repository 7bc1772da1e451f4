// The forms of new, and the allocators.
// REDEFINE: %{driver} = clang++-22
// REDEFINE: %{wrapper} = %gxx
// RUN: %against-boehm
// RUN: %compile-real -std=c++98 -pedantic -Wno-variadic-macros -I%build/include/gleaner/boehm -fsyntax-only %s
// RUN: g++ -I%build/include/gleaner/boehm -I%S/../conformance/cases -I%S/Inputs -Wall -Werror -c %s -o %t.o
// RUN: g++ %t.o %link-layer -o %t.gcc && %t.gcc
#define GC_INCLUDE_NEW
#include "boehm_case.h"

#include <gc/gc_allocator.h>
#include <gc_cpp.h>

#include <list>
#include <vector>

namespace {

struct Plain {
  void* held;
  long number;
};
struct Derived : gc, Plain {};

long destroyed, cleanedUp;

struct Other {
  virtual ~Other() {}
  long padding;
};
struct Cleaned : Other, gc_cleanup {
  Cleaned() : self(this) {}
  ~Cleaned() { destroyed += self == this; } // NOLINT(modernize-use-override): also built as C++98.
  Cleaned* self;
};

void cleanUp(void*, void* count) { ++*static_cast<long*>(count); }

Plain* volatile holders[many];

template <class Make> OPAQUE void fill(Make make) {
  EACH_OF_MANY(i) {
    holders[i] = make();
    holders[i]->held = watch(i, GC_MALLOC(16));
  }
}

// Whether the holders are scanned, and whether they stay with nothing pointing to them.
template <class Make> void checkKind(Make make, bool isScanned, bool stays) {
  fill(make);
  CHECK(isScanned ? countDead() == 0 : countDead() > most);
  EACH_OF_MANY(i) holders[i] = 0;
  CHECK(stays ? countDead() == 0 : countDead() > most);
}

template <class T, GCPlacement Where> Plain* placed() { return new (Where) T; }
template <class T, GCPlacement Where> Plain* placedArray() { return new (Where) T[3] + 2; }
Plain* derived() { return new Derived; }

void objectsComeZeroed() {
  for (long i = 0; i < 1000000; ++i) {
    Plain* objects[] = {new (GC) Plain, new Derived, new (GC) Plain[i % 5 + 1], GC_NEW(Plain)};
    for (int kind = 0; kind < 4; ++kind) {
      escape(objects[kind]);
      CHECK(objects[kind]->number == 0);
      objects[kind]->number = 1;
      escape(objects[kind]);
    }
  }
}

OPAQUE void makeCleaned() {
  escape(new Cleaned);
  delete new Cleaned;
  const Cleaned local;
  escape(new (GC, cleanUp, &cleanedUp) Plain);
}

template <class Container> void checkContainer() {
  Container* container = new (GC) Container;
  EACH_OF_MANY(i) container->push_back(watch(i, GC_MALLOC(16)));
  CHECK(countDead() == 0);
  GC_reachable_here(container);
}

} // namespace

int main() {
  GC_INIT();
  checkKind(placed<Plain, UseGC>, true, false);
  checkKind(placedArray<Plain, UseGC>, true, false);
  checkKind(derived, true, false);
  checkKind(placed<Plain, PointerFreeGC>, false, false);
  checkKind(placed<Derived, PointerFreeGC>, false, false);
  checkKind(placed<Plain, NoGC>, true, true);
  checkKind(placedArray<Derived, NoGC>, true, true);
  objectsComeZeroed();

  EACH_OF_MANY(i) makeCleaned();
  collect();
  collect();
  CHECK(destroyed > 2 * many + most && destroyed <= 3 * many && cleanedUp > most);

  checkContainer<std::vector<void*, gc_allocator<void*> /**/> /**/>();
  checkContainer<std::list<void*, gc_allocator_ignore_off_page<void*> /**/> /**/>();
  checkContainer<std::list<void*, traceable_allocator<void*> /**/> /**/>();

  GC_set_warn_proc(GC_ignore_warn_proc);
  try {
    escape(new (GC) Plain[1L << 44]);
    CHECK(false);
  } catch (const std::bad_alloc&) {
    return 0;
  }
}
