// Filling and destroying each standard container: the same code for collectors and allocators.
#include <benchmark/benchmark.h>

#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

namespace {

using Vector = std::vector<void*>;
using Deque = std::deque<void*>;
using List = std::list<void*>;
using ForwardList = std::forward_list<void*>;
using Set = std::set<long>;
using Map = std::map<long, void*>;
using UnorderedMap = std::unordered_map<long, void*>;

template <class Container> void fill(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    Container container;
    for (long key = 0, count = state.range(); key < count; ++key) {
      if constexpr (requires { container.try_emplace(key); })
        container.try_emplace(key);
      else if constexpr (requires { container.insert(key); })
        container.insert(key);
      else if constexpr (requires { container.emplace_back(); })
        container.emplace_back();
      else
        container.emplace_front();
    }
    benchmark::DoNotOptimize(container);
  }
}

void smallAndLarge(benchmark::internal::Benchmark* benchmark) { benchmark->Arg(20)->Arg(500'000); }

BENCHMARK(fill<Vector>)->Apply(smallAndLarge);
BENCHMARK(fill<Deque>)->Apply(smallAndLarge);
BENCHMARK(fill<List>)->Apply(smallAndLarge);
BENCHMARK(fill<ForwardList>)->Apply(smallAndLarge);
BENCHMARK(fill<Set>)->Apply(smallAndLarge);
BENCHMARK(fill<Map>)->Apply(smallAndLarge);
BENCHMARK(fill<UnorderedMap>)->Apply(smallAndLarge);

} // namespace
