// When to collect, and how. This is arithmetic on what the last collections measured; it never sees the heap.
// docs/performance.md explains the model to users.
#pragma once

#include <cstddef>

#include "base/address.hpp"
#include "base/time.hpp"

namespace gleaner::collector {

struct Measurements {
  bool full = false;
  bool wasAskedFor = false;      // Rather than brought on by allocation.
  bool tracked = false;          // Whether writes were being tracked when it ended.
  std::size_t liveBytes = 0;     // All that is marked. After a young collection, that includes old garbage.
  std::size_t atomicBytes = 0;   // After a full one, the part of that from GC_malloc_atomic.
  std::size_t usedBytes = 0;     // The spans that hold it.
  std::size_t peakBytes = 0;     // Those before the sweep.
  std::size_t reusableBytes = 0; // Vacant in those.
  std::size_t rootBytes = 0;     // Scanned in each pause.
  std::size_t fileBytes = 0;     // Resident outside the heap. Measured only where malloc is much used.
  std::size_t threads = 1;
  std::size_t busyThreads = 1;    // The most that allocated between two of its pauses.
  std::size_t allocatedBytes = 0; // Since the collection before.
  std::size_t manualBytes = 0;    // About the part of that which came from malloc.
  std::size_t excusedBytes = 0;   // Besides that, within a size that the program asked for.
  std::size_t overlapBytes = 0;   // The part after its own first pause.
  std::size_t unusedBytes = 0;    // Claimed by threads and given back.
  std::size_t faultedPages = 0;
  Duration sinceLastFull{};  // For a full one, in the whole process's CPU time.
  Duration protectingTime{}; // That its pauses took to write-protect the heap. Undoing that takes as long.
  Duration pauseTime{};      // In all its pauses, up to the plan.
  Duration markTime{};       // Summed over the markers.
  Duration helpingTime{};    // That the program spent on marking in its later pauses, and in being slowed down.
  Duration firstRoundTime{}; // The part of that which its first pause queued.
};

// The marking that one pause queued.
struct Round {
  std::size_t allocatedBytes = 0; // Since the pause before.
  Duration markTime{};
};

struct Plan {
  bool full = true;
  bool track = false;
  bool wantsHelpers = false;
  bool isExhausted = false;        // The next allocation should fail, rather than the program crawl on.
  bool startsInBackground = false; // The marking is not expected to fit in a pause.
  bool isQuick = false;            // It takes less time than faulting in what freed large objects may keep.
  std::size_t budget = 0;          // Bytes to allocate before the collection begins,
  std::size_t slowDownAt = 0;      // and before the program has to help it.
  std::size_t footprint = 0;       // Memory that the heap may grow to instead of filling crowded chunks.
  std::size_t keptBytes = 0;       // Memory beyond this goes back to the system.
};

class Pacer {
public:
  // A program with little live data stays within two chunks. With a third of this it runs 20 to 70% slower.
  static constexpr std::size_t leastBudget = 3328 * kib;

  // After this many, a collection is only just gaining on the program, which then has to help it.
  static constexpr std::size_t pausesBeforeSlowing = 5;

  struct Settings {
    std::size_t growthPercent = 0;
    std::size_t heapLimit = 0; // Or 0 for none.
    std::size_t markers = 2;
    bool mayTrack = true; // Neither the options nor the kernel have refused.
  };

  static constexpr Plan firstPlan{.budget = leastBudget, .slowDownAt = leastBudget, .footprint = leastBudget};

  Plan update(const Measurements& last, const Settings& settings);

  // With less than a sixteenth of the limit free, collecting takes more than ten times as long as it usually does.
  static bool isCramped(const Measurements& last, std::size_t heapLimit) {
    return heapLimit != 0 && last.usedBytes - last.reusableBytes > heapLimit / 16 * 15;
  }

  // How long a pause may mark before it hands the rest to the helpers, after `pauses` others in this collection and
  // `allocatedBytes` since the last.
  static Duration allowanceFor(const Plan& plan, std::size_t pauses, const Round& last, std::size_t allocatedBytes);

  // Whether a collection under way has taken so long to keep up with the program's writes that the next pause should
  // end it. That pause takes at most about as long as one without tracking.
  bool isOutrun(const Measurements& current) const;

  // Past the plan, how long a thread marks or waits before it takes `bytes` more. Together, the threads then allocate
  // more slowly than one marker marks.
  static Duration delayFor(std::size_t bytes, std::size_t busyThreads);

private:
  void updateGoal(const Measurements& last, const Settings& settings);
  std::size_t lessForSlowness(std::size_t headroom, const Measurements& last) const;
  bool isExhausted(const Measurements& last, const Settings& settings);
  void updateCosts(const Measurements& last);
  void updateKept(const Measurements& last, std::size_t goal);
  bool shouldTrack(const Measurements& last, const Settings& settings, std::size_t headroom);

  std::size_t liveAfterFull_ = 0;
  std::size_t liveAfterLast_ = 0;
  std::size_t allocatedSinceFull_ = 0;
  std::size_t fullOverlap_ = 0;
  std::size_t fullsBeforeYoung_ = 0;
  std::size_t crampedFulls_ = 0; // In a row.
  double survival_ = 0;          // Of the last young collection.
  bool isGrowing_ = false;       // By most of what was allocated between the last two full ones.
  std::size_t goal_ = leastBudget;
  std::size_t keptBytes_ = 0;
  Duration fullMarkTime_{}, youngMarkTime_{};
  Duration fullCost_{}, youngCost_{}; // Of recent collections, in all.
  Duration plainMarkTime_{};          // Of recent full collections, without their rescans.
  double trackingDebt_ = 0;           // What tracking has lately cost beyond full collections, in full collections.
  std::size_t untrackedLeft_ = 0;     // Collections until tracking gets another try,
  std::size_t untrackedSpell_ = 4;    // and how many that will be the next time.
};

} // namespace gleaner::collector
