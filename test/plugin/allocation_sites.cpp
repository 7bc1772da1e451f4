// A new-expression is typed wherever it is written.
// RUN: %with-plugin -S -emit-llvm %s -o - | %only-pointers | FileCheck %s --implicit-check-not=untyped --implicit-check-not=@_Znw
#include <new>

template <int Number> struct At {
  int* pointer;
};

void* global = new At<1>; // CHECK-DAG: [p0] At<1>\00

void take(void* argument = new At<2>); // CHECK-DAG: [p0] At<2>\00
void defaultArgument() { take(); }

struct Members {
  void* byDefault = new At<3>; // CHECK-DAG: [p0] At<3>\00
  void* listed;
  Members() : listed(new At<4>) {}                       // CHECK-DAG: [p0] At<4>\00
  static void* make() { return new At<5>; }              // CHECK-DAG: [p0] At<5>\00
  friend void* befriended(Members) { return new At<6>; } // CHECK-DAG: [p0] At<6>\00
};
void* members() { return Members::make() ? befriended(Members()) : nullptr; }

template <int Number> struct Implicit {
  void* member = new At<Number>;
};
void implicitConstructor() { const Implicit<7> object; } // CHECK-DAG: [p0] At<7>\00
void arrayFiller() { const Implicit<8> objects[50]{}; }  // CHECK-DAG: [p0] At<8>\00

struct Base {
  explicit Base(int) {}
};
struct Inheriting : Base {
  using Base::Base;
  void* member = new At<9>; // CHECK-DAG: [p0] At<9>\00
};
void inheritedConstructor() { const Inheriting object(0); }

void* lambdas() {
  // CHECK-DAG: [p0] At<10>\00
  // CHECK-DAG: [p0] At<11>\00
  // CHECK-DAG: [p0] At<12>\00
  const auto generic = [](auto tag) -> void* { return new decltype(tag); };
  const auto plain = [captured = new At<10>]() -> void* { return captured ? new At<11> : nullptr; };
  return plain() ? generic(At<12>{}) : nullptr;
}

template <int Number> void* variable = new At<Number>;
template <int Number> struct Statics {
  static inline void* member = new At<Number>;
};
// CHECK-DAG: [p0] At<13>\00
// CHECK-DAG: [p0] At<14>\00
bool statics() { return variable<13> == Statics<14>::member; }

void* localClass() {
  struct Local {
    static void* make() { return new At<15>; } // CHECK-DAG: [p0] At<15>\00
  };
  static void* once = new At<16>; // CHECK-DAG: [p0] At<16>\00
  return once ? Local::make() : nullptr;
}

void* nothrow() { return new (std::nothrow) At<17>; }          // CHECK-DAG: c"n 8 0 [p0] At<17>\00
void* nothrowArray() { return new (std::nothrow) At<18>[3]; }  // CHECK-DAG: c"evn 8 0 [p0] At<18>\00
void* aligned() { return new (std::align_val_t{256}) At<19>; } // CHECK-DAG: [p0] At<19>\00

struct OwnOperator {
  static void* operator new(std::size_t);
  int* pointer;
};
void* own() { return new OwnOperator; }            // CHECK-DAG: call {{.*}}@_ZN11OwnOperatornwEm
void* globalAnyway() { return ::new OwnOperator; } // CHECK-DAG: [p0] OwnOperator\00
