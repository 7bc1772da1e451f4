// Any text is either refused, or names only slots within its element.
#include "gleaner/abi/descriptor.hpp"

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto descriptor = gleaner::abi::Descriptor::parse({reinterpret_cast<const char*>(data), size});
  if (!descriptor) return 0;
  const auto check = [&](const gleaner::abi::Slot& slot) {
    if (slot.offset > descriptor->size() || slot.size > descriptor->size() - slot.offset) std::abort();
  };
  const bool isValid = descriptor->forEachStep(check);
  // A larger element may rightly have more slots than there is time for.
  if (descriptor->size() < 10'000 && descriptor->forEachSlot(1, check) != isValid) std::abort();
  return descriptor->typeName().size() + descriptor->fieldAt(8).name.size() <= size ? 0 : (std::abort(), 0);
}
