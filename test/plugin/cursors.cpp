// A pointer that is read through by way of a plain copy is a cursor, and moves with no check.
// RUN: %with-plugin -O2 -S -emit-llvm %s -o - | FileCheck %s

struct Stack {
  long *top, *biased;
};

// CHECK-LABEL: define {{.*}}pop
// CHECK-NOT: expose
long pop(Stack& stack) {
  long* slot = --stack.top;
  long* copy = slot;
  return *copy;
}

// CHECK-LABEL: define {{.*}}bias
// CHECK: call {{.*}}expose
long bias(Stack& stack, long distance) {
  stack.biased -= distance;
  long* copy = stack.biased;
  copy += distance;
  return *copy;
}
