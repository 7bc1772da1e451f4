// RUN: %with-plugin -I%build/include -fsyntax-only -Xclang -verify %s
#include <gleaner/gc.hpp>

#include <optional>
#include <variant>

struct Handle {
  int index;
  [[gc::trace]] void trace(gc::tracer&) const;
};

void* optional() { return new std::optional<Handle>; }
void* variant() { return new std::variant<int, Handle>; } // expected-error {{[[gc::trace]] function in a union}}
