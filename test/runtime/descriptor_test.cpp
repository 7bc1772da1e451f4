// From the plugin's model, through the text, to the runtime's map.
#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <set>

#include "heap/block.hpp"
#include "heap/pointer_map.hpp"
#include "model/layout.hpp"

namespace gleaner {
namespace {

using model::Layout;
using Offsets = std::set<std::size_t>;

constexpr abi::Key widened = 0xabc;

// A layout, and the same thing spelled out byte by byte.
struct Sample {
  Layout layout;
  std::string bytes; // 'p' begins a pointer, 'x' is the rest of it, 'b' is storage, and '.' is a number.
};

Sample randomSample(std::mt19937& random, int depth, std::size_t grain) {
  const std::size_t size = grain * (1 + random() % 12);
  switch (random() % (depth > 0 ? 7 : 3)) {
  case 0:
    return {random() % 2 == 0 ? Layout::pointer() : Layout::keyed(abi::StepKind::numbers, wordSize, widened),
            "pxxxxxxx"};
  case 1:
    return {Layout::keyed(abi::StepKind::numbers, size, widened + 1), std::string(size, '.')};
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

// Where pointers begin, and where they may.
Offsets expectedStarts(const std::string& bytes) {
  Offsets offsets;
  for (std::size_t at = 0; at + wordSize <= bytes.size(); ++at)
    if (bytes[at] == 'p' || bytes.compare(at, wordSize, "bbbbbbbb") == 0) offsets.insert(at);
  return offsets;
}

// A cell with an address at one offset, and nothing else that looks like one.
class Cell {
public:
  static constexpr Range heap{0x7100'0000'0000, 0x7110'0000'0000};

  Cell(std::size_t size, std::size_t offset) : lines_(size / platform::lineSize + 1), size_(size) {
    const Address word = heap.begin + 0x1020'3040;
    std::memcpy(pointerTo(range().begin + offset), &word, sizeof word);
  }

  Range range() const { return {addressOf(lines_.data()), addressOf(lines_.data()) + size_}; }

  bool isFoundBy(const heap::PointerMap& map, Range part) const {
    bool found = false;
    map.forEachCandidate(range(), part, range(), heap::Sieve(heap),
                         [&](Address at) { found = found || heap.contains(heap::readWord(at)); });
    return found;
  }

  bool isFoundByMask(const heap::PointerMap& map) const {
    bool found = false;
    heap::Sieve(heap).forEachValue(range().begin, map.wordsOf(size_), map.isUnaligned(),
                                   [&](Address word) { found = found || heap.contains(word); });
    return found;
  }

private:
  struct alignas(platform::lineSize) Line {
    std::array<char, platform::lineSize> bytes;
  };
  std::vector<Line> lines_;
  std::size_t size_;
};

// Each way of scanning agrees, also on the two parts that a cut leaves.
void expectAt(const heap::PointerMap& map, std::size_t size, std::size_t offset, bool isPointer, std::size_t cut) {
  SCOPED_TRACE(offset);
  const Cell cell(size, offset);
  const Range whole = cell.range();
  ASSERT_EQ(map.admits(offset, size), isPointer);
  for (const Range part : {whole, Range{whole.begin, whole.begin + cut}, Range{whole.begin + cut, whole.end}})
    if (!part.within({whole.begin + offset, whole.begin + offset + wordSize}).empty())
      ASSERT_EQ(cell.isFoundBy(map, part), isPointer);
  if (heap::PointerMap::fitsOneWord(size)) ASSERT_EQ(cell.isFoundByMask(map), isPointer);
}

TEST(Descriptor, RandomLayoutsFindEveryPointerAndNoNumberInAnyPartOfAnArray) {
  platform::Arena arena;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random(seed);
    const std::size_t grain = seed % 2 == 0 ? wordSize : 1;
    const Sample sample = randomSample(random, 3, grain);
    const std::size_t cookie = random() % 3 * wordSize;
    const std::string text = model::writeDescriptor(sample.layout, {.cookie = cookie}, "T");
    SCOPED_TRACE(text);
    const auto descriptor = abi::Descriptor::parse(text);
    heap::PointerMap map;
    ASSERT_TRUE(descriptor && map.expand(*descriptor, [](abi::Key key) { return key == widened; }, arena));

    std::string bytes(cookie, '.');
    const std::size_t count = 1 + random() % 20;
    for (std::size_t index = 0; index < count; ++index) bytes += sample.bytes;
    if (bytes.size() < wordSize) continue;
    // Only an array of nothing but bytes is storage from end to end.
    const bool isAllBytes = sample.bytes.find_first_not_of('b') == std::string::npos;
    const Offsets expected = expectedStarts(bytes), inOneElement = expectedStarts(sample.bytes);
    for (int probe = 0; probe < 20; ++probe) {
      const std::size_t offset = roundDown(random() % (bytes.size() - wordSize + 1), probe % 2 == 0 ? grain : 1);
      const bool isPointer = expected.contains(offset) && offset >= cookie &&
                             (isAllBytes || inOneElement.contains((offset - cookie) % sample.bytes.size()));
      if (!isPointer && bytes.compare(offset, wordSize, "........") != 0) continue;
      expectAt(map, bytes.size(), offset, isPointer, roundDown(random() % bytes.size(), 2 * wordSize));
    }
  }
}

TEST(Descriptor, NamesItsTypeAndTheFieldAtAnOffset) {
  const abi::Descriptor descriptor = heap::parseDescriptor("- 32 0 [p8 r16x2+8[p0]] a::Tag<1, 2>;8:first;16:rest");
  EXPECT_EQ(descriptor.typeName(), "a::Tag<1, 2>");
  EXPECT_EQ(descriptor.fieldAt(0).name, "");
  EXPECT_EQ(descriptor.fieldAt(15).name, "first");
  EXPECT_EQ(descriptor.fieldAt(24).name, "rest");
}

TEST(Descriptor, FieldsHaveOwnersAndOwnership) {
  const abi::Descriptor descriptor = heap::parseDescriptor("- 40 0 [p0x5+8] Node<T>;8:a::T::up*;16:down&;32:");
  using Parts = std::tuple<std::string_view, std::string_view, abi::Ownership>;
  const auto at = [&](std::size_t offset) {
    const abi::Field field = descriptor.fieldAt(offset);
    return Parts(field.owner, field.name, field.ownership);
  };
  EXPECT_EQ(at(0), Parts("Node<T>", "", abi::Ownership::sole));
  EXPECT_EQ(at(8), Parts("a::T", "up", abi::Ownership::borrowed));
  EXPECT_EQ(at(24), Parts("a::T", "down", abi::Ownership::shared));
  EXPECT_EQ(at(32), Parts("a::T", "", abi::Ownership::sole));
}

TEST(Descriptor, MalformedTextIsRefused) {
  for (const char* text :
       {"", "-", "- 0 0 [] T", "- 8 3 [] T", "- 8 0", "- 8 0 [p0", "- 8 0 [q0] T", "- 8 0 [p1] T", "- 16 0 [p0x3+8] T",
        "- 16 0 [p0x0+8] T", "- 16 0 [b9x8] T", "- 32 0 [r0x2+16[p12]] T", "- 32 0 [r0x2+16] T", "- 16 0 [n9x8#1] T",
        "- 8 0 [n0x8#] T", "- 8 0 [t0x8#100000000] T", "- 16 0 [p0x18446744073709551615+8] T"}) {
    const auto descriptor = abi::Descriptor::parse(text);
    EXPECT_FALSE(descriptor && descriptor->forEachSlot(1, [](const abi::Slot&) {})) << text;
  }
}

} // namespace
} // namespace gleaner
