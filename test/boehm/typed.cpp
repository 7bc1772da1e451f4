// Under the plugin, Boehm's calls get descriptors and the inline path.
// REDEFINE: %{wrapper} = %gxx
// RUN: %compile-typed -S -emit-llvm %s -o - | FileCheck %s
// RUN: %compile-typed %s %link-layer -o %t && %each-mode %t
#include "boehm_case.h"

#include <gc_cpp.h>

struct Pair {
  Pair* pointer;
  double number;
};
struct Derived : gc, Pair {};

// A program's own operator new has no part in them.
void* operator new(size_t) { abort(); }
void operator delete(void*) noexcept {}

// CHECK-DAG: mb 16 0 [p0 {{[^]]*}}] Pair
// CHECK-DAG: mbB 16 0 [p0 {{[^]]*}}] Pair
// CHECK-DAG: mbB 16 0 [p0 {{[^]]*}}] Derived
extern "C" {
// CHECK-LABEL: define {{.*}} @byMalloc
// CHECK: load volatile ptr, ptr addrspace(257)
// CHECK: @gleaner_abi{{.*}}_boehm_refill
OPAQUE Pair* byMalloc() { return static_cast<Pair*>(GC_MALLOC(sizeof(Pair))); }
// CHECK-LABEL: define {{.*}} @byPlacement
// CHECK: load volatile ptr, ptr addrspace(257)
OPAQUE Pair* byPlacement() { return new (GC) Pair; }
// CHECK-LABEL: define {{.*}} @byBase
// CHECK: load volatile ptr, ptr addrspace(257)
OPAQUE Pair* byBase() { return new Derived; }
// CHECK-LABEL: define {{.*}} @untyped
// CHECK: call {{.*}} @GC_malloc(
OPAQUE Pair* untyped() { return static_cast<Pair*>(GC_MALLOC(16)); }
}

static Pair* volatile pairs[many];

// Unseen by the plugin.
OPAQUE static void store(void* slot, void* pointer) {
  __asm__ volatile("mov %1, (%0)" : : "r"(slot), "r"(pointer) : "memory");
}

static long deadBehind(Pair* (*make)(), size_t offset) {
  EACH_OF_MANY(i) pairs[i] = make();
  EACH_OF_MANY(i) store(reinterpret_cast<char*>(pairs[i]) + offset, watch(i, GC_MALLOC(16)));
  return countDead();
}

int main() {
  Pair* (*const typed[])() = {byMalloc, byPlacement, byBase};
  for (const auto make : typed) CHECK(deadBehind(make, 0) == 0 && deadBehind(make, 8) > most);
  CHECK(deadBehind(untyped, 8) == 0);
}
