// From the plugin's model, through the text, to the runtime's map.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "heap/pointer_map.hpp"
#include "model/layout.hpp"

namespace gleaner {
namespace {

using model::Layout;
using Offsets = std::set<std::size_t>;

// A layout, and the same thing spelled out byte by byte.
struct Sample {
  Layout layout;
  std::string bytes; // 'p' begins a pointer, 'b' is storage, and '.' is anything else.
};

Sample randomSample(std::mt19937& random, int depth, std::size_t grain) {
  const std::size_t size = grain * (1 + random() % 12);
  switch (random() % (depth > 0 ? 7 : 3)) {
  case 0:
    return {Layout::pointer(), "p......."};
  case 1:
    return {Layout::numbers(size), std::string(size, '.')};
  case 2:
    return {Layout::storage(size), std::string(size, 'b')};
  case 3:
  case 4: {
    const Sample element = randomSample(random, depth - 1, grain);
    const std::size_t count = 1 + random() % 9;
    Sample array{Layout::arrayOf(element.layout, count), ""};
    for (std::size_t index = 0; index < count; ++index) array.bytes += element.bytes;
    return array;
  }
  default:
    std::vector<Sample> members(1 + random() % 4);
    Sample record;
    for (Sample& member : members) record.bytes += (member = randomSample(random, depth - 1, grain)).bytes;
    record.layout = Layout::numbers(record.bytes.size());
    for (std::size_t offset = 0; const Sample& member : members) {
      record.layout.place(member.layout, offset);
      offset += member.bytes.size();
    }
    return record;
  }
}

Offsets expectedWords(const std::string& bytes) {
  Offsets offsets;
  for (std::size_t at = 0; at + wordSize <= bytes.size(); ++at)
    if (bytes[at] == 'p' || (at % wordSize == 0 && bytes.compare(at, wordSize, "bbbbbbbb") == 0)) offsets.insert(at);
  return offsets;
}

TEST(Descriptor, RandomLayoutsGiveExactlyTheirWordsInAnyPartOfAnArray) {
  constexpr Address cell = 1 * mib;
  platform::Arena arena;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random(seed);
    const Sample sample = randomSample(random, 3, seed % 2 == 0 ? wordSize : 1);
    const std::size_t cookie = random() % 3 * wordSize;
    const std::string text = model::writeDescriptor(sample.layout, {.cookie = cookie}, "T");
    SCOPED_TRACE(text);
    const auto descriptor = abi::Descriptor::parse(text);
    heap::PointerMap map;
    ASSERT_TRUE(descriptor && map.expand(*descriptor, arena));

    std::string bytes(cookie, '.');
    for (std::size_t count = 1 + random() % 20; count > 0; --count) bytes += sample.bytes;
    const Offsets expected = expectedWords(bytes);
    const Range whole{cell, cell + bytes.size()};

    const Address cut = cell + roundDown(random() % bytes.size(), 2 * wordSize);
    for (const Range part : {whole, Range{cell, cut}, Range{cut, whole.end}}) {
      if (part.empty()) continue;
      Offsets found, overlapping;
      map.forEachWord(whole, part, [&](Address at) { found.insert(at - cell); });
      for (const std::size_t at : expected)
        if (!part.within({cell + at, cell + at + wordSize}).empty()) overlapping.insert(at);
      ASSERT_EQ(found, overlapping);
    }
    if (!map.fitsOneWord(bytes.size())) continue;
    Offsets masked;
    forEachBit(map.wordsOf(bytes.size()), [&](std::size_t word) { masked.insert(word * wordSize); });
    ASSERT_EQ(masked, expected);
  }
}

TEST(Descriptor, MalformedTextIsRefused) {
  for (const char* text : {"", "-", "- 0 0 [] T", "- 8 3 [] T", "- 8 0", "- 8 0 [p0", "- 8 0 [q0] T", "- 8 0 [p1] T",
                           "- 16 0 [p0x3+8] T", "- 16 0 [p0x0+8] T", "- 16 0 [b9x8] T", "- 32 0 [r0x2+16[p12]] T",
                           "- 32 0 [r0x2+16] T", "- 16 0 [p0x18446744073709551615+8] T"}) {
    const auto descriptor = abi::Descriptor::parse(text);
    EXPECT_FALSE(descriptor && descriptor->forEachWord(1, [](std::size_t) {})) << text;
  }
}

} // namespace
} // namespace gleaner
