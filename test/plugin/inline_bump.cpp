// What does not escape is removed, and the rest is a bump with no needless zeroing.
// RUN: %with-plugin -O2 -S -emit-llvm %s -o - | FileCheck %s
#include <memory>
#include <vector>

struct Node {
  Node *left, *right;
};
Node* other();

extern "C" {

// CHECK-LABEL: @local(
// CHECK-NEXT: ret i32
int local(int value) { return *new int(value); }

// CHECK-LABEL: @deleted(
// CHECK-NOT: call
// CHECK: ret i32
int deleted(int value) {
  const auto owner = std::make_unique<int>(value);
  const std::vector<int> items{*owner, 2};
  return items[0];
}

// CHECK-LABEL: @initialised(
// CHECK: load volatile ptr, ptr addrspace(257)
// CHECK: load volatile ptr, ptr %
// CHECK: icmp {{eq|ne}} ptr
// CHECK: store volatile ptr
// CHECK: @llvm.prefetch
// CHECK: call preserve_mostcc {{.*}}@gleaner_abi6_refill_preserving(
// CHECK-NOT: store ptr null
// CHECK: ret ptr
Node* initialised(Node* left, Node* right) { return new Node{left, right}; }

// A collection may run in other(), before the fields are set.
// CHECK-LABEL: @interrupted(
// CHECK: @gleaner_abi6_refill_preserving(
// CHECK: store ptr null
// CHECK: store ptr null
// CHECK: @_Z5otherv
Node* interrupted() { return new Node{other(), other()}; }

// The unwinder would not restore the extra registers for a landing pad.
// CHECK-LABEL: @caught(
// CHECK: load volatile ptr, ptr addrspace(257)
// CHECK: invoke {{.*}}@gleaner_abi6_refill(
Node* caught() try { return new Node{}; } catch (...) {
  return nullptr;
}

// CHECK-LABEL: @array(
// CHECK: call {{.*}}@gleaner_abi6_allocate(
Node* array(int count) { return new Node[count]; }
}
