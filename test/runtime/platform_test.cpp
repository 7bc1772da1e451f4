#include <gtest/gtest.h>
#include <sys/mman.h>

#include <bitset>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>

#include "platform/address_map.hpp"
#include "platform/cgroup.hpp"
#include "platform/pagemap.hpp"
#include "platform/range_set.hpp"

namespace gleaner::platform {
namespace {

TEST(RangeSet, AgreesWithASetOfBits) {
  constexpr std::size_t size = 200;
  std::mt19937 random(1);
  RangeSet set;
  std::bitset<size> model;
  const auto randomRange = [&] {
    const Address begin = 1 + random() % (size - 1);
    return Range{begin, std::min<Address>(begin + random() % 20, size)};
  };
  for (int step = 0; step < 20'000; ++step) {
    const Range range = randomRange(), asked = randomRange();
    const bool adds = random() % 2 == 0;
    adds ? set.add(range) : set.remove(range);
    for (Address at = range.begin; at < range.end; ++at) model[at] = adds;

    std::size_t visited = 0;
    const auto expect = [&](bool isIn) {
      return [&, isIn](Range part) {
        for (Address at = part.begin; at < part.end; ++at, ++visited) ASSERT_EQ(model[at], isIn) << step;
      };
    };
    set.forEachWithin(asked, expect(true));
    set.forEachGap(asked, expect(false));
    ASSERT_EQ(visited, asked.size());
    ASSERT_EQ(set.contains(asked.begin), model[asked.begin]);
  }
}

TEST(AddressMap, AgreesWithAMapAcrossGrowthAndClearing) {
  std::mt19937 random(2);
  AddressMap<int> map;
  for (const int count : {10'000, 3, 500}) {
    std::map<Address, int> model;
    for (int value = 1; value <= count; ++value) {
      const Address key = 16 + random() % 5000 * 16;
      ASSERT_EQ(map.get(key), model[key]);
      map[key] = model[key] = value;
    }
    map.forEach([&](Address key, int value) { EXPECT_EQ(model.extract(key).mapped(), value); });
    EXPECT_TRUE(model.empty());
    map.clear();
  }
}

TEST(TouchedPages, LeavesOutPagesThatWereNeverUsed) {
  constexpr std::size_t size = 64 * mib;
  const Address begin = mapZeroes(size);
  for (const std::size_t offset : {std::size_t{0}, 5 * mib, size - 1}) *pointerTo<char>(begin + offset) = 1;
  std::vector<Range> found;
  TouchedPages().forEach({begin + 8, begin + size}, [&](Range range) { found.push_back(range); });
  const Address middle = begin + 5 * mib;
  EXPECT_EQ(found,
            (std::vector<Range>{
                {begin + 8, begin + pageSize}, {middle, middle + pageSize}, {begin + size - pageSize, begin + size}}));
}

TEST(Memory, TellsWhatIsReadableAndWhatIsMapped) {
  const Address begin = mapZeroes(8 * pageSize);
  ASSERT_EQ(mprotect(pointerTo(begin + 5 * pageSize), pageSize, PROT_NONE), 0);
  unmap({begin + 2 * pageSize, begin + 3 * pageSize});
  for (std::size_t page = 0; page < 8; ++page) EXPECT_EQ(isReadable(begin + page * pageSize), page != 2 && page != 5);
  EXPECT_EQ(mappedEndOf({begin, begin + 8 * pageSize}).begin, begin + 3 * pageSize);
}

class CgroupTest : public testing::Test {
protected:
  void SetUp() override { std::filesystem::remove_all(root_); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, const char* text) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }
  std::optional<std::size_t> limit() const { return cgroupMemoryLimit(root_.c_str()); }

private:
  std::filesystem::path root_ = std::filesystem::path(testing::TempDir()) / ("cgroup-" + std::to_string(getpid()));
};

TEST_F(CgroupTest, Version2TakesTheLeastOnTheWayUp) {
  EXPECT_EQ(limit(), std::nullopt);
  write("proc/self/cgroup", "0::/a.slice/b:c\n");
  write("sys/fs/cgroup/a.slice/b:c/memory.max", "max\n");
  EXPECT_EQ(limit(), std::nullopt);
  write("sys/fs/cgroup/a.slice/memory.max", "268435456\n");
  write("sys/fs/cgroup/memory.max", "536870912\n");
  EXPECT_EQ(limit(), 256 * mib);
}

TEST_F(CgroupTest, Version1FindsAContainersOwnGroupAtTheRoot) {
  write("proc/self/cgroup", "5:cpu:/elsewhere\n4:blkio,memory:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(limit(), std::nullopt);
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "134217728\n");
  EXPECT_EQ(limit(), 128 * mib);
}

} // namespace
} // namespace gleaner::platform
