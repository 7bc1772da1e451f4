// Built as C++17 and C++20, where the library's binary holds most of std::string, and as C++23, where the headers do.
#include <benchmark/benchmark.h>

#include <string>

namespace {

void concatenate(benchmark::State& state) {
  const std::string word(state.range(), 'w');
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize((word + word).data());
}
BENCHMARK(concatenate)->Name("concatenate" + std::to_string(__cplusplus / 100 % 100))->Arg(20)->Arg(2000);

} // namespace
