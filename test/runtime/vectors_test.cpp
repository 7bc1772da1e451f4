// Each kind of vector, against the plain loop that it stands for.
#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <set>
#include <vector>

#include "heap/sieve.hpp"
#include "platform/best_vectors.hpp"

namespace gleaner::platform {
namespace {

template <class Vectors> class VectorsTest : public testing::Test {
protected:
  void SetUp() override {
    if (std::is_same_v<Vectors, MediumVectors> && widestVectors() < VectorKind::medium) GTEST_SKIP() << "no AVX2";
    if (std::is_same_v<Vectors, WideVectors> && widestVectors() < VectorKind::wide) GTEST_SKIP() << "no AVX-512";
  }

  Address memory() const { return addressOf(bytes.data()); }
  void write(std::size_t offset, Address word) { std::memcpy(&bytes[offset], &word, sizeof word); }

  // It crosses a change of the top byte, and so the byte below that wraps around.
  static constexpr Range heap{0x7efa'8000'0000, 0x7f09'0000'0000};
  std::mt19937_64 random{1};
  alignas(lineSize) std::array<std::uint8_t, 1024> bytes{};
};
using Kinds = testing::Types<NarrowVectors, MediumVectors, WideVectors>;
TYPED_TEST_SUITE(VectorsTest, Kinds);

template <class Kind> struct Collecting {
  using Vectors = Kind;
  std::set<Address> found;

  void operator()(Address at) { found.insert(at); }
  void addWords(Address first, Bits words) {
    forEachBit(words, [&](std::size_t word) { found.insert(first + word * wordSize); });
  }
};

TYPED_TEST(VectorsTest, TheSieveFindsAllOfARangeAtEveryAlignmentAndNothingFarFromIt) {
  const Range heap = this->heap;
  for (std::size_t offset = 0; offset <= 120; ++offset) {
    const auto finds = [&](Address word) {
      this->bytes = {};
      this->write(offset, word);
      Collecting<TypeParam> visit;
      heap::Sieve(heap).forEach({this->memory(), this->memory() + 128}, visit);
      return visit.found.contains(this->memory() + offset);
    };
    for (Address word = heap.begin; word < heap.end; word += gib) ASSERT_TRUE(finds(word)) << offset << " " << word;
    EXPECT_TRUE(finds(heap.end - 1)) << offset;
    EXPECT_EQ(finds(heap.begin | heap::Sieve::topTagBit), offset % wordSize == 0) << offset;
    EXPECT_FALSE(finds(heap.begin - 1024 * gib) || finds(0)) << offset;
  }
}

TYPED_TEST(VectorsTest, TheSieveFindsAPointerAtEveryOffsetOfACellButNotInItsOtherWords) {
  const heap::Sieve sieve(this->heap);
  for (std::size_t size = 16; size <= 512; size += 16)
    for (std::size_t offset = 0; offset + wordSize <= size; ++offset) {
      const Address target = this->heap.begin + this->random() % this->heap.size();
      const std::size_t start = this->random() % 4 * 16;
      this->bytes = {};
      this->write(start + offset, target);
      const auto finds = [&](Bits words) {
        bool found = false;
        const auto visitDense = [&](Address first, Bits dense) {
          std::array<std::size_t, bitsPerWord + listSlack> offsets{};
          std::size_t* end = TypeParam::listOffsets(first, dense, this->heap, offsets.data());
          found |= std::find(offsets.data(), end, target - this->heap.begin) != end;
        };
        sieve.forEachValue<TypeParam>(
            this->memory() + start, words, true, [&](Address word) { found |= word == target; }, visitDense);
        return found;
      };
      const Bits all = lowBits(size / wordSize), own = bitAt((offset + heap::Sieve::topByte) / wordSize);
      ASSERT_TRUE(finds(all) && finds(own)) << size << " " << offset;
      ASSERT_FALSE(finds(all & ~own)) << size << " " << offset;
    }
}

TYPED_TEST(VectorsTest, ListsTheOffsetsOfTheChosenWordsThatPointIntoARange) {
  for (int round = 0; round < 2000; ++round) {
    const std::size_t start = this->random() % wordsPerLine * wordSize;
    const Bits words = this->random() >> this->random() % bitsPerWord;
    std::vector<std::size_t> expected, listed(bitsPerWord + listSlack);
    for (std::size_t word = 0; word < bitsPerWord; ++word) {
      const std::size_t offset = this->random() % 3 * this->heap.size() - this->random() % 2;
      this->write(start + word * wordSize, (this->heap.begin + offset) | this->random() << addressBits);
      if (words & bitAt(word) && offset < this->heap.size()) expected.push_back(offset);
    }
    listed.resize(TypeParam::listOffsets(this->memory() + start, words, this->heap, listed.data()) - listed.data());
    ASSERT_EQ(listed, expected);
  }
}

TYPED_TEST(VectorsTest, ListsBits) {
  for (const Bits bits : {Bits{0}, allBits, bitAt(63), this->random(), this->random() & this->random()}) {
    std::vector<std::uint16_t> expected, listed(bitsPerWord + listSlack);
    forEachBit(bits, [&](std::size_t bit) { expected.push_back(static_cast<std::uint16_t>(960 + bit)); });
    listed.resize(TypeParam::listBits(bits, 960, listed.data()) - listed.data());
    ASSERT_EQ(listed, expected);
  }
}

TYPED_TEST(VectorsTest, ListsCellsByTheirLabels) {
  for (std::size_t stride = 1; stride < 200; ++stride) {
    for (std::uint8_t& label : this->bytes) label = this->random() % 4;
    const LabelledCells cells{0x1000, 16 * stride, 1 + this->random() % (1000 / stride), &this->bytes[3], stride};
    std::array<std::vector<Address>, 2> expected; // Without and with.
    for (std::size_t index = 0; index < cells.count; ++index)
      expected[this->bytes[3 + index * stride] % 2].push_back(cells.first + index * cells.size);
    std::vector<Address> with(cells.count + listSlack), without = with;
    with.resize(TypeParam::template listCells<true>(cells, {1, 3}, with.data()) - with.data());
    without.resize(TypeParam::template listCells<false>(cells, {1, 3}, without.data()) - without.data());
    ASSERT_EQ(std::tie(without, with), std::tie(expected[0], expected[1])) << stride;
  }
}

} // namespace
} // namespace gleaner::platform
