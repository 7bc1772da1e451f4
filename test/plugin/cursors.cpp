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

static int* headerOf(void* block) { return &static_cast<int*>(block)[-1]; }

// Inlining may show that the pointer is read through.
// CHECK-LABEL: define {{.*}}readHeader
// CHECK-NOT: expose
int readHeader(void* block) { return *headerOf(block); }

// CHECK-LABEL: define {{.*}}readLater
// CHECK: call {{.*}}expose
int readLater(void* block, void (*wait)()) {
  const int* header = headerOf(block);
  wait();
  return *header;
}
