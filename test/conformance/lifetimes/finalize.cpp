// A [[gc::finalize]] type's destructor runs once when its memory is collected, wherever in that memory it is.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %gxx -std=c++17 %s -o %t && %t
#include <array>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "counted.hpp"

static std::atomic<long> holdersDestroyed;

struct Holder {
  long before;
  Counted member, row[2];
  ~Holder() { ++holdersDestroyed; }
};

struct [[gc::finalize]] Abstract {
  virtual void act() = 0;

protected:
  ~Abstract() { ++destroyed; }
};
struct Padding {
  virtual ~Padding() { ++holdersDestroyed; }
};
struct Concrete final : Padding, Abstract {
  void act() override {}
};

struct West : virtual Counted {};
struct East : virtual Counted {};
struct Diamond : West, East {};

struct [[gc::finalize]] Outer {
  Counted first;
  std::optional<Counted> second;
};
struct [[gc::finalize]] Derived : Counted {};

template <class Act> struct [[gc::finalize]] Cleanup {
  Act act;
  ~Cleanup() { act(); }
};

struct Initialised {
  Counted *byDefault = new Counted, *byConstructor;
  Initialised() : byConstructor(new Counted) {}
};

// Nothing is finalized while it is held, and all of it afterwards.
template <class Make> OPAQUE static void check(const char* name, long each, Make make) {
  fprintf(stderr, "%s\n", name);
  static const void* held[rounds];
  // What an earlier check left behind would be counted here.
  for (int pass = 0; pass < 2; ++pass) gc::collect();
  for (const void*& slot : held) slot = make();
  escape(held);
  const long before = destroyed;
  gc::collect();
  CHECK(destroyed - before <= mostStale);
  for (const void*& slot : held) slot = nullptr;
  escape(held);
  const long whileHeld = destroyed;
  gc::collect();
  gc::collect();
  CHECK(destroyed - whileHeld <= each * rounds + mostStale && destroyed - whileHeld >= each * (rounds - mostStale));
}

static void checkForms() {
  check("alone", 1, [] { return new Counted{1}; });
  check("by gc::make", 1, [] { return gc::make<Counted>(); });
  check("nothrow", 1, [] { return new (std::nothrow) Counted; });
  check("members", 3, [] { return new Holder; });
  check("abstract base", 1, [] { return new Concrete; });
  CHECK(holdersDestroyed == 0);
  check("virtual base", 1, [] { return new Diamond; });
  check("marked member and base", 3, [] { return new std::pair<Derived*, Outer>(new Derived, {{}, Counted()}); });
  check("array", 6, [count = 3] { return new Counted[count][2]; });
  check("std::array", 2, [] { return new std::array<Counted, 2>; });
  check("placed in bytes", 2, [count = 2] { return new (new long[2]) Counted[count]; });
  check("placed in malloc", 1, [] { return new (malloc(sizeof(Counted))) Counted; });
  check("initialisers", 2, [] { return new Initialised; });
  check("template on a lambda", 1, [] {
    const auto act = [] { ++destroyed; };
    return new Cleanup<decltype(act)>{act};
  });
}

static void checkLibrary() {
  check("make_shared", 1, [] { return new auto(std::make_shared<Counted>()); });
  check("make_unique", 1, [] { return std::make_unique<Counted>().release(); });
  check("vector", 4, [] {
    auto* items = new std::vector<Counted>;
    for (int i = 0; i < 5; ++i) items->emplace_back();
    items->pop_back();
    return items;
  });
  check("deque", 2, [] { return new std::deque<Counted>(2); });
  check("list", 2, [] { return new std::list<Counted>(2); });
  check("map", 1, [] { return &(*new std::map<int, Counted>)[1]; });
  check("optional", 1, [] { return new std::optional<Counted>(std::in_place); });
  check("empty optional", 0, [] { return new std::optional<Counted>; });
  check("variant", 1, [] { return new std::variant<long, Counted>(std::in_place_index<1>); });
  check("function", 1, [] { return new std::function<void()>([counted = Counted()] { escape(&counted); }); });
}

int main() {
  checkForms();
  checkLibrary();
  check("deleted", 0, [] {
    auto* counted = new Counted[2];
    delete[] counted;
    return counted;
  });
  check("destroyed in place", 0, [] {
    auto* counted = new Counted;
    counted->~Counted();
    return counted;
  });
}
