// An attribute in the wrong place, or beside one that contradicts it, is an error.
// RUN: %with-plugin -I%build/include -fsyntax-only -ferror-limit=0 -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
#include <gleaner/gc.hpp>

#include <any>
#include <functional>
#include <vector>

[[gc::finalize]] int variable;        // expected-error {{only applies to C++ classes, structs and unions}}
[[gc::conservative]] void function(); // expected-error {{only applies to classes, structs, unions and their data}}
[[gc::trace]] void free(gc::tracer&); // expected-error {{only applies to member functions}}
enum [[gc::untraced]] Colour : char { red }; // expected-error {{only applies to classes}}

struct [[gc::no_collect]] Lock {
  char state[100];
};
struct [[gc::no_collect, gc::finalize]] Both {}; // expected-error {{'Both' cannot be [[gc::finalize]]: it is [[gc::no}}
struct [[gc::finalize]] Holds {                  // expected-error {{it holds a type that is [[gc::no_collect]]}}
  Lock lock;
};
struct [[gc::finalize]] Immortal { // expected-error {{its destructor is deleted}}
  ~Immortal() = delete;
};
struct Fields {
  [[gc::conservative, gc::untraced]] long word; // expected-error {{'word' cannot be both}}
};

struct Mutable {
  [[gc::trace]] void trace(gc::tracer&); // expected-error {{must be declared as 'void name(gc::tracer&) const'}}
};
struct Twice {
  [[gc::trace]] void first(gc::tracer&) const;
  [[gc::trace]] void second(gc::tracer&) const; // expected-error {{'Twice' has more than one}}
};

void erase() {
  const Lock lock{};
  const std::function<void()> call = [lock] { static_cast<void>(lock); }; // expected-error {{cannot allocate}}
  const std::any any = lock;                                              // expected-error {{cannot allocate 'Lock'}}
  const std::function<void()> byReference = [&lock] { static_cast<void>(lock); };
  const std::vector<Lock, gc::manual_allocator<Lock>> manual(3);
}
