#include "base/options.hpp"

#include <gtest/gtest.h>

#include <string>

#include "base/address.hpp"

namespace gleaner {
namespace {

struct Reading {
  Options options;
  std::string messages;
};

Reading read(const std::string& name, const char* value) {
  testing::internal::CaptureStderr();
  const Options options = Options::read([&](const char* asked) { return asked == name ? value : nullptr; });
  return {options, testing::internal::GetCapturedStderr()};
}

TEST(Options, ReclaimTakesEitherWordInAnyCase) {
  EXPECT_TRUE(read("GLEANER_RECLAIM", " Freed\r\n").options.reclaimsOnlyFreed);
  EXPECT_FALSE(read("GLEANER_RECLAIM", "ALL").options.reclaimsOnlyFreed);
  EXPECT_NE(read("GLEANER_RECLAIM", "free").messages.find("expected all or freed"), std::string::npos);
}

TEST(Options, SizesAsPeopleTypeThem) {
  const std::initializer_list<std::pair<const char*, std::size_t>> sizes{{"512M", 512 * mib},
                                                                         {"512MB", 512 * mib},
                                                                         {"512mb", 512 * mib},
                                                                         {" 512 MB\r\n", 512 * mib},
                                                                         {"512Mi", 512 * mib},
                                                                         {"1.5g", 1536 * mib},
                                                                         {".5G", 512 * mib},
                                                                         {"2GiB", 2 * gib},
                                                                         {"'2 gib'", 2 * gib},
                                                                         {"4096k", 4 * mib},
                                                                         {"1T", 1024 * gib},
                                                                         {"1048576", mib},
                                                                         {"2097152 B", 2 * mib},
                                                                         {"0", 0},
                                                                         {"", 0},
                                                                         {"Unlimited", 0}};
  for (const auto& [text, bytes] : sizes) {
    const Reading reading = read("GLEANER_HEAP_LIMIT", text);
    EXPECT_EQ(reading.options.heapLimit.value_or(0), bytes) << text;
    EXPECT_EQ(reading.messages, "") << text;
  }
}

TEST(Options, SenselessSizesAreReportedByName) {
  for (const char* text : {"lots", "512", "-1G", "1,5G", "12X", "5MBs", "M", "nan", "inf", "1e30G", "1 2G", "%n%s"}) {
    const Reading reading = read("GLEANER_HEAP_LIMIT", text);
    EXPECT_EQ(reading.options.heapLimit, std::nullopt) << text;
    EXPECT_TRUE(reading.messages.starts_with(std::string("gleaner: ignoring GLEANER_HEAP_LIMIT=") + text + ": "))
        << text;
  }
}

TEST(Options, Counts) {
  EXPECT_EQ(read("GLEANER_GROWTH", "150").options.growthPercent, 150U);
  EXPECT_EQ(read("GLEANER_GROWTH", "25 %").options.growthPercent, 25U);
  EXPECT_EQ(read("GLEANER_THREADS", " 4 ").options.markers, 4U);
  EXPECT_EQ(read("GLEANER_STRESS", "100000").options.stressPeriod, 100'000U);
  for (const char* text : {"0", "1.5", "2x", "99999999999999999999999"}) {
    const Reading reading = read("GLEANER_GROWTH", text);
    EXPECT_EQ(reading.options.growthPercent, Options().growthPercent) << text;
    EXPECT_NE(reading.messages.find("GLEANER_GROWTH"), std::string::npos) << text;
  }
}

TEST(Options, Switches) {
  for (const char* text : {"1", "on", "YES", "True"}) EXPECT_TRUE(read("GLEANER_VERIFY", text).options.verify) << text;
  for (const char* text : {"0", "Off", "no", "FALSE"})
    EXPECT_FALSE(read("GLEANER_TRACKING", text).options.tracking) << text;
  EXPECT_EQ(read("GLEANER_LOG", "loud").messages, "gleaner: ignoring GLEANER_LOG=loud: expected 1 or 0\n");
}

} // namespace
} // namespace gleaner
