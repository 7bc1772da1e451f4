// A class of the standard library may derive from one of the program's, which then names its fields.
// RUN: %with-plugin -S -emit-llvm %s -o - | FileCheck %s
// CHECK: Wrapper<Counter>;0:Counter::count
struct Counter {
  long count;
};
namespace __gnu_cxx { // NOLINT(bugprone-reserved-identifier)
template <class Base> struct Wrapper : Base {};
} // namespace __gnu_cxx

void* make() { return new __gnu_cxx::Wrapper<Counter>; }
