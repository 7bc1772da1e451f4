// A heap of mostly numbers: signals of many lengths, each made from an older one.
#include <vector>

#include "workload.h"

struct Signal {
  std::vector<float> samples;
};

int main(int argc, char** argv) {
  const long count = sizeArgument(argc, argv, 10'000);
  Random random;
  std::vector<Owned<Signal>> signals;
  for (long i = 0; i < count; ++i) signals.push_back(owned<Signal>(std::vector<float>(16, static_cast<float>(i))));
  std::uint64_t total = 0;
  for (long i = 0; i < count * 60; ++i) {
    const float seed = signals[random.next() % count]->samples.back();
    const std::size_t length = 16 + random.next() % (std::size_t{32} << random.next() % 11);
    auto made = owned<Signal>(std::vector<float>(length, seed + 1));
    total += static_cast<std::uint64_t>(made->samples[length / 2]);
    signals[random.next() % count] = std::move(made);
  }
  std::printf("%lu\n", total);
}
