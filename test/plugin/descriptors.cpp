// The descriptor of each kind of type. gleaner/abi/descriptor.hpp has the format.
// RUN: %with-plugin -S -emit-llvm %s -o - | %only-pointers | FileCheck %s
#include <atomic>
#include <cstddef>
#include <cstdint>

template <class T> void* one() { return new T; }
template <class T> void* many(int count) { return new T[count]; }

struct Numbers {
  long count;
  double weight;
  std::uintptr_t address;
  void (*function)();
  int Numbers::* member;
  void (Numbers::*method)();
  char tag[4];
};
template void* one<Numbers>(); // CHECK-DAG: c"- 64 0 [] Numbers\00"

struct Mixed {
  int* first;
  long number;
  unsigned bits : 3;
  int *second, *third;
};
template void* one<Mixed>(); // CHECK-DAG: c"- 40 0 [p0 p24x2+8] Mixed\00"

struct Left {
  long number;
  int* left;
};
struct Right {
  virtual void act();
  int* right;
};
struct Derived : Left, Right {
  int* own;
};
template void* one<Derived>(); // CHECK-DAG: c"- 40 0 [p24 p8 p32] Derived\00"

struct Top {
  int* top;
};
struct West : virtual Top {
  int* west;
};
struct East : virtual Top {
  long east;
};
struct Diamond : West, East {};
template void* one<West>();    // CHECK-DAG: c"- 24 0 [p8x2+8] West\00"
template void* one<Diamond>(); // CHECK-DAG: c"- 40 0 [p8 p32] Diamond\00"

struct Grid {
  long id;
  Left cells[3][5];
  Mixed rows[7];
};
template void* one<Grid>(); // CHECK-DAG: c"e 528 0 [r8x3+80[r0x5+16[p8]] r248x7+40[p0 p24x2+8]] Grid\00"

struct Megabytes {
  struct Row {
    Mixed entries[1000];
    long total;
  } rows[100];
};
template void* one<Megabytes>(); // CHECK-DAG: c"e 4000800 0 [r0x100+40008[r0x1000+40[p0 p24x2+8]]] Megabytes\00"

template <int Depth> struct Pair {
  Pair<Depth - 1> first, second;
};
template <> struct Pair<0> : Mixed {};
template void* one<Pair<3>>(); // CHECK-DAG: c"- 320 0 [r0x2+160[r0x2+80[r0x2+40[p0 p24x2+8]]]] Pair<3>\00"

struct Referring {
  long number;
  int& target;
};
void* referring(int& target) { return new Referring{0, target}; } // CHECK-DAG: c"- 16 0 [p8] Referring\00"

void* lambda(long number, int* pointer, int& target) {
  // CHECK-DAG: c"- 24 0 [p8x2+8] {{.*}}lambda
  return new auto([number, pointer, &target] { return number + *pointer + target; });
}

struct Atomics {
  std::atomic<long> count;
  std::atomic<int*> pointer;
  std::atomic<Left> both;
  __extension__ _Atomic(int*) fromC;
};
template void* one<Atomics>(); // CHECK-DAG: c"- 48 0 [p8 p24 p32] Atomics\00"

struct [[gnu::packed]] Packed {
  char kind;
  int* pointer;
};
template void* one<Packed>(); // CHECK-DAG: c"- 9 0 [p1] Packed\00"

struct WithUnion {
  long tag;
  union {
    double real[2];
    Left pair;
  };
  long after;
  int* precise;
};
template void* one<WithUnion>(); // CHECK-DAG: c"- 40 0 [u16 p32] WithUnion\00"

struct alignas(16) Empty {};
struct Buffers {
  std::byte bytes[24];
  long number;
  Empty empty;
  long another;
  std::max_align_t filler;
  long last[2];
};
template void* one<Buffers>(); // CHECK-DAG: c"e 112 0 [b0x24 b32x16 b64x32] Buffers\00"

template void* many<char>(int);    // CHECK-DAG: c"ev 1 0 [b0x1] char\00"
template void* many<double>(int);  // CHECK-DAG: c"ev 8 0 [] double\00"
template void* many<Left[4]>(int); // CHECK-DAG: c"ev 16 0 [p8] Left\00"

struct Destructed : Left {
  ~Destructed();
};
template void* many<Destructed>(int); // CHECK-DAG: c"ev 16 8 [p8] Destructed\00"

struct SizedDelete : Left {
  static void operator delete[](void*, std::size_t);
};
template void* many<SizedDelete>(int); // CHECK-DAG: c"ev 16 8 [p8] SizedDelete\00"

struct alignas(64) Aligned : Destructed {};
template void* one<Aligned>();     // CHECK-DAG: c"- 64 0 [p8] Aligned\00"
template void* many<Aligned>(int); // CHECK-DAG: c"ev 64 64 [p8] Aligned\00"
