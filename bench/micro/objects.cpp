// Single objects and arrays. Code that drops them needs a collector; an allocator gets the same code with delete.
#include <benchmark/benchmark.h>

#include <coroutine>
#include <cstring>
#include <memory>

#include "library.hpp"

namespace {

template <class T> void drop([[maybe_unused]] T* object) {
#if !__COLLECTING
  delete object;
#endif
}

template <std::size_t Size> struct Object {
  Object* next;
  char first;
  long rest[Size / sizeof(long) - 2];
};

template <std::size_t Size> void newAndDrop(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    auto* object = new Object<Size>{};
    benchmark::DoNotOptimize(object);
    drop(object);
  }
}
BENCHMARK(newAndDrop<24>)->Threads(1)->Threads(2)->Threads(16)->UseRealTime();
BENCHMARK(newAndDrop<200>);

void newAndDelete(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    auto object = std::make_unique<Object<24>>();
    benchmark::DoNotOptimize(object.get());
  }
}
BENCHMARK(newAndDelete)->Threads(1)->Threads(16)->UseRealTime();

void newInSharedLibrary(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) drop(makeInLibrary());
}
BENCHMARK(newInSharedLibrary);

void makeShared(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(std::make_shared<Object<24>>().get());
}
BENCHMARK(makeShared);

template <class T> void newArray(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    const std::size_t count = state.range() / sizeof(T);
    const auto array = std::make_unique_for_overwrite<T[]>(count);
    std::memset(static_cast<void*>(array.get()), 1, count * sizeof(T));
    benchmark::DoNotOptimize(array.get());
  }
}
BENCHMARK(newArray<void*>)->Arg(64)->Arg(4 << 10)->Arg(1 << 20);
BENCHMARK(newArray<double>)->Arg(4 << 10)->Arg(64 << 10)->Arg(1 << 20)->Arg(32 << 20)->Arg(1 << 30);

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

[[gnu::noinline]] Task increment(long& count) {
  ++count;
  co_return;
}

void coroutine(benchmark::State& state) {
  long count = 0;
  for ([[maybe_unused]] auto iteration : state) increment(count).handle.resume();
}
BENCHMARK(coroutine);

} // namespace
