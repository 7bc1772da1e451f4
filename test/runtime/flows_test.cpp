// Following the flows of units that come one after another.
#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "heap/program_flows.hpp"

namespace gleaner::heap {
namespace {

using abi::Flow;
using abi::Key;

Flow flowOf(Flow::Kind kind, Key consumer, Key producer) {
  return {consumer, producer, kind, Flow::Storage::none, false};
}

// Each place is a copy of the next.
std::vector<Flow> chainFrom(Key first, Key length) {
  std::vector<Flow> flows;
  for (Key place = first + length; place-- > first;) flows.push_back(flowOf(Flow::Kind::copy, place, place + 1));
  return flows;
}

void load(ProgramFlows& program, const std::vector<Flow>& unit) {
  program.add(unit);
  program.solve();
}

TEST(ProgramFlows, ALibraryThatIsLoadedAgainAddsNothing) {
  ProgramFlows program;
  for (const Key first : {100, 200, 100, 200, 300, 100}) {
    std::vector<Flow> unit = chainFrom(first, 50);
    unit.push_back(flowOf(Flow::Kind::converted, 0, first));
    load(program, unit);
  }
  EXPECT_EQ(program.solutionCount(), 3U);
}

TEST(ProgramFlows, ALaterUnitReachesTheFactsOfAnEarlierOne) {
  for (const Flow::Kind fact : {Flow::Kind::untagged, Flow::Kind::imported}) {
    ProgramFlows program;
    std::vector<Flow> first = chainFrom(1, 1000);
    first.push_back(flowOf(fact, 0, 1001));
    load(program, first);
    EXPECT_FALSE(program.isWidened(1001) || program.mayRemoveTags());

    load(program, {flowOf(Flow::Kind::converted, 0, 1)});
    EXPECT_TRUE(program.isWidened(1001) && program.mayRemoveTags());
    EXPECT_EQ(program.isWidened(5000), fact == Flow::Kind::imported);
  }
}

TEST(ProgramFlows, UnitsThatComeOneByOneKeepAllThatTheyWouldTogether) {
  constexpr Key places = 60;
  std::size_t kept = 0, hidden = 0, neither = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    ProgramFlows together, oneByOne;
    for (int units = 0; units < 20; ++units) {
      std::vector<Flow> unit(3);
      for (Flow& flow : unit) {
        const auto kind = static_cast<Flow::Kind>(random() % 2 * random() % std::to_underlying(Flow::Kind::imported));
        flow = flowOf(kind, 1 + random() % places, 1 + random() % places);
        flow.storage = static_cast<Flow::Storage>(flow.producer % 3);
        flow.isChecked = Flow::isStep(kind) && random() % 2 == 0;
      }
      together.add(unit);
      load(oneByOne, unit);
    }
    together.solve();
    for (Key place = 1; place <= places; ++place) {
      ++(together.isWidened(place) ? kept : together.isHidden(place) ? hidden : neither);
      if (together.isWidened(place)) ASSERT_TRUE(oneByOne.isWidened(place)) << seed << " " << place;
      if (together.isHidden(place))
        ASSERT_TRUE(oneByOne.isHidden(place) || oneByOne.isWidened(place)) << seed << " " << place;
    }
  }
  EXPECT_GT(std::min({kept, hidden, neither}), 300U);
}

} // namespace
} // namespace gleaner::heap
