// RUN: %with-plugin -fsyntax-only -ferror-limit=0 -Xclang -verify %s
// RUN: %with-plugin -std=c++17 -fsyntax-only -ferror-limit=0 -Xclang -verify %s
// RUN: %with-plugin -stdlib=libc++ -Wno-unused-result -fsyntax-only -ferror-limit=0 -Xclang -verify %s
#include <array>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

// expected-note@+1 + {{'Lock' is marked here}}
struct [[gc::no_collect]] Lock {
  int state;
};

void direct() {
  new Lock;    // expected-error {{cannot allocate 'Lock' on the collected heap: it is [[gc::no_collect]]}}
  new Lock[3]; // expected-error {{cannot allocate 'Lock'}}
  new (std::nothrow) const Lock{}; // expected-error {{cannot allocate 'const Lock'}}
  std::make_unique<Lock>();        // expected-error {{cannot allocate 'Lock'}}
  std::make_unique<Lock[]>(3);     // expected-error {{cannot allocate 'Lock'}}
  std::make_shared<Lock>();        // expected-error {{cannot allocate 'Lock'}}
}

void containers() {
  const std::vector<Lock> vector(1); // expected-error {{cannot allocate 'Lock'}}
  const std::list<Lock> list(1);     // expected-error {{cannot allocate 'Lock'}}
  std::map<int, Lock> map;
  map[0]; // expected-error {{cannot allocate 'std::pair<const int, Lock>' on the collected heap: it holds 'Lock'}}
}

struct Connection {
  int socket;
  Lock locks[2][2]; // expected-note 2 {{'Connection' holds 'Lock' in its member 'locks'}}
};
struct Secure : Connection {}; // expected-note {{'Secure' derives from 'Connection'}}

template <class T> struct Slot {
  alignas(T) char bytes[sizeof(T)]; // expected-note {{'Slot<Lock>' has storage for 'Lock'}}
};
template <class T> struct OldSlot {
  typename std::aligned_storage<sizeof(T)>::type bytes; // expected-note {{'OldSlot<Lock>' has storage for 'Lock'}}
};

template <class T> T* make() {
  return new T; // expected-error {{cannot allocate 'Connection'}}
}

void spreading(Lock lock) {
  new Secure; // expected-error {{cannot allocate 'Secure' on the collected heap: it holds 'Lock'}}
  make<Connection>();
  new std::optional<Lock>;                         // expected-error {{it holds 'Lock'}}
  new std::variant<int, Lock>;                     // expected-error {{it holds 'Lock'}}
  new std::tuple<int, Lock>;                       // expected-error {{it holds 'Lock'}}
  new std::array<Lock, 2>;                         // expected-error {{it holds 'Lock'}}
  new Slot<Lock>;                                  // expected-error {{it holds 'Lock'}}
  new OldSlot<Lock>;                               // expected-error {{it holds 'Lock'}}
  const auto copy = [lock] { return lock.state; }; // expected-note {{captures 'Lock'}}
  new auto(copy);                                  // expected-error {{it holds 'Lock'}}
}

// expected-note@+1 {{'Guard<int>' is marked here}}
template <class T> struct __attribute__((gc_no_collect)) Guard {};
void* instantiated = new Guard<int>; // expected-error {{cannot allocate 'Guard<int>'}}

[[gc::no_collect]] int misplaced; // expected-error {{only applies to classes, structs and unions}}

template <class T> struct Handle {
  T* target;
  long copies[sizeof(T)];
};
struct Pooled : Lock {
  static void* operator new(std::size_t);
};
Lock global;

void allowed(void* storage) {
  Lock local{};
  new Lock*(&local);
  new Handle<Lock>;
  new std::unique_ptr<Lock>;
  new Pooled;
  new (storage) Lock;
  new auto([&local] { return local.state; });
  const std::vector<Lock*> pointers(1);
}

template <class T> auto unevaluated() -> decltype(new T);
using Unevaluated = decltype(unevaluated<Lock>());
