// The pacer, on invented programs.
#include "collector/pacer.hpp"

#include <gtest/gtest.h>

namespace gleaner::collector {
namespace {

constexpr Pacer::Settings usual{.growthPercent = 60};

struct Program {
  std::size_t liveBytes;
  double survival = 0; // The share of new objects that a young collection keeps.
  std::size_t faultsPerMegabyte = 0;
  // In each collection, while writes are tracked.
  Duration rescanningTime{}, helpingTime{}, protectingTime{};
  std::size_t busyThreads = 1;
};

struct Simulation {
  Pacer::Settings settings = usual;
  Pacer pacer = {};
  Plan plan = Pacer::firstPlan;
  std::size_t marked = 0, peak = 0, fulls = 0, tracked = 0;
  Duration sinceLastFull{};

  // Marking and allocation run at a byte a nanosecond.
  void run(const Program& program, int collections) {
    peak = fulls = tracked = 0;
    for (int collection = 0; collection < collections; ++collection) {
      const bool isTracked = plan.track && settings.mayTrack;
      const auto survivors = static_cast<std::size_t>(program.survival * static_cast<double>(plan.budget));
      peak = std::max(peak, marked + plan.budget);
      marked = plan.full ? program.liveBytes : marked + survivors;
      fulls += plan.full ? 1 : 0;
      tracked += isTracked ? 1 : 0;
      const Duration time(plan.full ? program.liveBytes : survivors);
      sinceLastFull += time + Duration(plan.budget);
      plan = pacer.update({.full = plan.full,
                           .tracked = isTracked,
                           .liveBytes = marked,
                           .busyThreads = program.busyThreads,
                           .allocatedBytes = plan.budget,
                           .faultedPages = isTracked ? program.faultsPerMegabyte * plan.budget / mib : 0,
                           .sinceLastFull = plan.full ? std::exchange(sinceLastFull, 0us) : 0us,
                           .protectingTime = isTracked ? program.protectingTime : 0us,
                           .markTime = time + (isTracked ? program.rescanningTime : 0us),
                           .helpingTime = isTracked ? program.helpingTime : 0us,
                           .firstRoundTime = time},
                          settings);
    }
  }
};

TEST(Pacer, TheHeapStaysWithinItsGrowthAtEverySize) {
  for (const bool kernelTracks : {true, false})
    for (const std::size_t growth : {20, 60, 200})
      for (std::size_t live = mib; live < 100 * gib; live *= 5) {
        Simulation simulation{{.growthPercent = growth, .mayTrack = kernelTracks}};
        simulation.run({live, 0.1}, 200);
        EXPECT_LE(simulation.peak, live + live * growth / 100 + 6 * mib) << live << " " << growth;
      }
}

TEST(Pacer, MallocGetsLessHeadroomAndNoTrackingUnlessItsPausesAreLong) {
  const auto planFor = [](std::size_t manualBytes, std::size_t fileBytes, Duration markTime) {
    Measurements last{.full = true, .liveBytes = 1000 * mib, .allocatedBytes = 100 * mib, .markTime = markTime};
    last.manualBytes = manualBytes;
    last.fileBytes = fileBytes;
    return Pacer().update(last, {.growthPercent = 60, .mayTrack = false});
  };
  EXPECT_EQ(planFor(0, 0, 10ms).budget / mib, 605U);
  EXPECT_EQ(planFor(100 * mib, 0, 10ms).budget / mib, 242U);
  EXPECT_EQ(planFor(100 * mib, 500 * mib, 10ms).budget / mib, 342U);
  EXPECT_EQ(planFor(100 * mib, 50 * gib, 10ms).budget / mib, 605U);
  EXPECT_TRUE(planFor(0, 0, 1ms).track);
  EXPECT_FALSE(planFor(100 * mib, 0, 1ms).track);
  EXPECT_TRUE(planFor(100 * mib, 0, 1s).track);
}

TEST(Pacer, AProgramThatAllocatesSlowlyGetsLessHeadroom) {
  const auto budgetAfter = [](Duration sinceLastFull) {
    Measurements last{.full = true, .liveBytes = 1000 * mib, .allocatedBytes = 100 * mib, .markTime = 1s};
    last.sinceLastFull = sinceLastFull;
    return Pacer().update(last, {.growthPercent = 60, .mayTrack = false}).budget / mib;
  };
  EXPECT_EQ(budgetAfter(2s), 605U);
  EXPECT_EQ(budgetAfter(12s), 333U);
  EXPECT_EQ(budgetAfter(1000s), 242U);
}

TEST(Pacer, MostCollectionsAreYoungIfObjectsDieYoung) {
  Simulation simulation;
  simulation.run({300 * mib, 0.02}, 200);
  EXPECT_LT(simulation.fulls, 15U);
  simulation.settings.mayTrack = false;
  simulation.run({300 * mib, 0.02}, 200);
  EXPECT_GE(simulation.fulls, 199U);
}

TEST(Pacer, ScatteredWritesTurnTrackingOffUntilTheyStop) {
  Simulation simulation;
  simulation.run({100 * mib, 0.02, 5000}, 200);
  EXPECT_LT(simulation.tracked, 20U);
  simulation.run({100 * mib, 0.02}, 300);
  EXPECT_TRUE(simulation.plan.track);
}

TEST(Pacer, RescansOfALargeHeapTurnTrackingOffOnlyIfTheyHoldTheProgramUp) {
  const auto trackedWith = [](Duration helpingTime, Duration protectingTime, std::size_t busyThreads = 1) {
    Simulation simulation;
    simulation.run({100 * mib, 0.02, 0, 150ms, helpingTime, protectingTime, busyThreads}, 200);
    return simulation.tracked;
  };
  EXPECT_GT(trackedWith(5ms, 1ms), 195U);
  EXPECT_LT(trackedWith(100ms, 1ms), 30U);
  EXPECT_LT(trackedWith(5ms, 50ms), 30U);
  EXPECT_LT(trackedWith(5ms, 1ms, usual.markers), 30U);
}

TEST(Pacer, AHelperThatChasesWritesEndsTrackingWhereAPlainPauseIsBearable) {
  const auto trackedWith = [](std::size_t liveBytes, int rescansInFulls) {
    Simulation simulation;
    simulation.run({liveBytes, 0.02, 0, Duration(liveBytes * rescansInFulls)}, 200);
    return simulation.tracked;
  };
  EXPECT_LT(trackedWith(30 * mib, 2), 100U);
  EXPECT_GT(trackedWith(30 * mib, 1), 195U);
  EXPECT_GT(trackedWith(300 * mib, 2), 195U);
}

TEST(Pacer, TrackingMayCostMoreWhereThePausesWithoutItAreLong) {
  const auto trackedAt = [](std::size_t liveBytes) {
    Simulation simulation;
    simulation.run({liveBytes, 0.02, 0, 0us, Duration(liveBytes * 3 / 10)}, 200);
    return simulation.tracked;
  };
  EXPECT_GT(trackedAt(100 * mib), 195U);
  EXPECT_LT(trackedAt(15 * mib), 100U);
}

TEST(Pacer, KeepsTheMemoryThatAFragmentedHeapHasJustNeeded) {
  const auto keptAfter = [](std::size_t peakBytes) {
    return Pacer().update({.full = true, .liveBytes = 100 * mib, .peakBytes = peakBytes}, usual).keptBytes;
  };
  EXPECT_LT(keptAfter(150 * mib), 200 * mib);
  EXPECT_GT(keptAfter(250 * mib), 250 * mib);
  EXPECT_LT(keptAfter(10 * gib), 400 * mib);
}

TEST(Pacer, SpareMemoryOutlastsADipUnlessItIsLongOrDeep) {
  Pacer pacer;
  const auto keptAfter = [&](std::size_t liveBytes, Duration elapsed) {
    return pacer
        .update({.full = true, .liveBytes = liveBytes, .allocatedBytes = 10 * gib, .sinceLastFull = elapsed}, usual)
        .keptBytes;
  };
  const std::size_t atPeak = keptAfter(100 * mib, 10ms);
  EXPECT_GT(keptAfter(60 * mib, 10ms), atPeak / 100 * 99);
  EXPECT_LT(keptAfter(60 * mib, 5s), atPeak / 3 * 2);
  keptAfter(100 * mib, 10ms);
  EXPECT_LT(keptAfter(mib, 10ms), atPeak / 5);
}

TEST(Pacer, TheGoalFallsAfterAPeakEvenIfNothingSurvives) {
  Simulation simulation;
  simulation.run({gib}, 10);
  EXPECT_GT(simulation.plan.keptBytes, gib);
  simulation.run({10 * mib}, 5000);
  EXPECT_LT(simulation.plan.keptBytes, 30 * mib);
}

TEST(Pacer, CollectsBeforeTheLimitAndStillMakesProgressAtIt) {
  Simulation simulation{{.growthPercent = 60, .heapLimit = 110 * mib}};
  simulation.run({100 * mib, 0.1}, 50);
  EXPECT_LE(simulation.peak, 110 * mib);
  simulation.run({110 * mib, 0.1}, 50);
  EXPECT_GE(simulation.plan.budget, mib);
}

TEST(Pacer, GivesUpOnlyAfterSeveralFullCollectionsThatFreeAlmostNothing) {
  const auto collectionsUntilExhausted = [](std::size_t live, bool wasAskedFor) {
    const Measurements measured{.full = true, .wasAskedFor = wasAskedFor, .liveBytes = live, .usedBytes = live};
    Pacer pacer;
    int count = 1;
    while (count < 100 && !pacer.update(measured, {.growthPercent = 60, .heapLimit = 100 * mib}).isExhausted) ++count;
    return count;
  };
  EXPECT_EQ(collectionsUntilExhausted(97 * mib, false), 4);
  EXPECT_EQ(collectionsUntilExhausted(90 * mib, false), 100);
  EXPECT_EQ(collectionsUntilExhausted(97 * mib, true), 100);
}

TEST(Pacer, LargeRootsAndManyThreadsMakeCollectionsRarer) {
  const auto budgetAfter = [](const Measurements& measured) { return Pacer().update(measured, usual).budget; };
  EXPECT_LT(budgetAfter({.full = true, .pauseTime = 10ms}), 4 * mib);
  EXPECT_GT(budgetAfter({.full = true, .rootBytes = 100 * mib, .pauseTime = 10ms}), 50 * mib);
  EXPECT_GT(budgetAfter({.full = true, .threads = 1000, .pauseTime = 10ms}), 50 * mib);
}

TEST(Pacer, ALargeHeapThatIsQuickToCollectGetsLittleHeadroom) {
  for (const bool mayTrack : {true, false}) {
    const auto budgetAt = [&](Duration markTime) {
      Pacer pacer;
      const Pacer::Settings settings{.growthPercent = 60, .mayTrack = mayTrack};
      pacer.update({.full = true, .liveBytes = 10 * gib, .markTime = markTime}, settings);
      return pacer
          .update({.full = !mayTrack, .tracked = mayTrack, .liveBytes = 10 * gib, .markTime = markTime}, settings)
          .budget;
    };
    EXPECT_LT(budgetAt(100us), 32 * mib);
    EXPECT_GT(budgetAt(1s), 2 * gib);
  }
}

TEST(Pacer, OneQuickFirstRoundDoesNotEndTracking) {
  Pacer pacer;
  Measurements last{.full = true,
                    .tracked = true,
                    .liveBytes = 16 * mib,
                    .allocatedBytes = 16 * mib,
                    .markTime = 8ms,
                    .helpingTime = 4ms,
                    .firstRoundTime = 8ms};
  ASSERT_TRUE(pacer.update(last, usual).track);
  last.firstRoundTime = 100us;
  EXPECT_TRUE(pacer.update(last, usual).track);
}

TEST(Pacer, ASmallProgramNeedsNoHelpersAndNoTracking) {
  Simulation simulation;
  simulation.run({100 * kib}, 50);
  EXPECT_FALSE(simulation.plan.wantsHelpers || simulation.plan.track);
}

TEST(Pacer, PausesAreShortButGrowUntilACollectionEnds) {
  const Plan plan{.full = false, .startsInBackground = true};
  EXPECT_EQ(Pacer::allowanceFor(plan, 0, {}, mib), 0us);

  const Round slow{100 * mib, 20ms};
  EXPECT_EQ(Pacer::allowanceFor(plan, 2, slow, 50 * mib), 0us);
  EXPECT_GT(Pacer::allowanceFor(plan, 2, slow, mib), 0us);
  EXPECT_LE(Pacer::allowanceFor(plan, 2, slow, mib), 1ms);
  EXPECT_GT(Pacer::allowanceFor(plan, 40, slow, 100 * mib), slow.markTime);
}

TEST(Pacer, ACollectionEndsOnceItsRescansAndFaultsHaveCostTwoFullOnes) {
  Pacer pacer;
  pacer.update({.full = true, .liveBytes = 100 * mib, .markTime = 100ms, .firstRoundTime = 100ms}, usual);
  EXPECT_FALSE(pacer.isOutrun({.markTime = 190ms, .firstRoundTime = 10ms}));
  EXPECT_TRUE(pacer.isOutrun({.markTime = 220ms, .firstRoundTime = 10ms}));
  EXPECT_TRUE(pacer.isOutrun({.faultedPages = 50'000, .markTime = 100ms, .firstRoundTime = 10ms}));
  EXPECT_FALSE(pacer.isOutrun({.full = true, .markTime = 600ms, .firstRoundTime = 300ms})); // The heap has grown.
}

TEST(Pacer, PastThePlanManyThreadsTogetherAllocateNoFasterThanOne) {
  EXPECT_LE(Pacer::delayFor(32 * kib, 1), 1ms);
  EXPECT_EQ(Pacer::delayFor(mib, 16), 16 * Pacer::delayFor(mib, 1));
}

} // namespace
} // namespace gleaner::collector
