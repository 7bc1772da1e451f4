// 5,000 types on 64 threads, a few objects of each on each thread.
#include <array>
#include <latch>
#include <thread>
#include <utility>
#include <vector>

struct Link {
  Link* next;
};

template <std::size_t Number> struct Object : Link {
  std::array<long, 1 + Number % 8> payload;
};

template <std::size_t Number> Link* make(Link* next) { return new Object<Number>{{next}, {}}; }

template <std::size_t... Numbers> constexpr auto makers(std::index_sequence<Numbers...>) {
  return std::array<Link* (*)(Link*), sizeof...(Numbers)>{make<Numbers>...};
}

int main() {
  constexpr int threadCount = 64;
  static constexpr auto all = makers(std::make_index_sequence<5000>());
  static std::array<Link* volatile, threadCount> lists;
  std::latch done(threadCount);
  std::vector<std::jthread> threads;
  threads.reserve(threadCount);
  for (Link* volatile& list : lists)
    threads.emplace_back([&] {
      for (const auto maker : all) list = maker(maker(maker(list)));
      done.arrive_and_wait();
    });
}
