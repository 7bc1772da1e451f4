// The malloc family, whose blocks are manual.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <cstring>

namespace {

void mallocAndFree(benchmark::State& state) {
  const auto size = static_cast<std::size_t>(state.range());
  for ([[maybe_unused]] auto iteration : state) {
    void* block = std::memset(std::malloc(size), 1, size);
    benchmark::DoNotOptimize(block);
    std::free(block);
  }
}
BENCHMARK(mallocAndFree)->Arg(32)->Threads(1)->Threads(16)->UseRealTime();
BENCHMARK(mallocAndFree)->Arg(4 << 10)->Arg(1 << 20);

void callocAndFree(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    void* block = std::calloc(state.range(), 1);
    benchmark::DoNotOptimize(block);
    std::free(block);
  }
}
BENCHMARK(callocAndFree)->Arg(32)->Arg(64 << 10);

void reallocGrowth(benchmark::State& state) {
  constexpr long step = 64;
  for ([[maybe_unused]] auto iteration : state) {
    char* text = nullptr;
    for (long size = 0; size < state.range(); size += step) {
      char* grown = static_cast<char*>(std::realloc(text, size + step));
      std::memset(grown + size, 1, step);
      text = grown;
    }
    benchmark::DoNotOptimize(text);
    std::free(text);
  }
}
BENCHMARK(reallocGrowth)->Arg(4 << 10)->Arg(16 << 20);

} // namespace
