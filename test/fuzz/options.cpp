// Any text in any variable gives settings within their ranges, or the defaults.
#include "base/options.hpp"

#include <cstdint>
#include <cstdlib>
#include <string>

#include "base/address.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  const auto options = gleaner::Options::read([&](const char*) { return text.c_str(); });
  const std::size_t limit = options.heapLimit.value_or(0);
  if ((limit != 0 && limit < gleaner::mib) || options.growthPercent - 1 >= 10'000 || options.markers > 256)
    std::abort();
  return 0;
}
