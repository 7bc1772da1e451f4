// Raw operator new and coroutine frames are collected, and scanned conservatively.
// RUN: %with-plugin -O2 -S -emit-llvm %s -o - | FileCheck %s --implicit-check-not=@_Zn
#include <coroutine>
#include <new>

// CHECK-DAG: c"e 1 0 [b0x1] untyped\00"
void* raw(std::size_t size) { return operator new(size); }
// CHECK-DAG: c"evn 1 0 [b0x1] untyped\00"
void* rawArray(std::size_t size) { return operator new[](size, std::align_val_t{64}, std::nothrow); }

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

// CHECK-DAG: c"e 32 0 [b0x32] untyped\00"
Task frame(int* pointer) {
  *pointer = 1;
  co_return;
}
