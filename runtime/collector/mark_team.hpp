// Shares marking between the thread that leads a collection and helper threads, which also carry on between pauses.
// Nothing depends on the helpers: the leader can always finish the work by itself.
#pragma once

#include <atomic>

#include "collector/marker.hpp"
#include "platform/sync.hpp"

namespace gleaner::collector {

class MarkTeam {
public:
  // `tidy` is for work that needs no pause and no haste.
  constexpr MarkTeam(heap::Heap& heap, const bool& notesStrays, void (*tidy)(void*), void* owner)
      : heap_(heap), notesStrays_(notesStrays), leader_(heap, notesStrays), tidy_(tidy), owner_(owner) {}

  // Starts helpers until there are `count`. They end by themselves when idle, so they never keep a process alive.
  // Allocates, so it is not for a pause.
  void recruit(std::size_t count);
  std::size_t helperCount() const { return helpers_; }

  bool isIdle() const { return parts_ == 0; }
  void waitUntilIdle(Time deadline);

  // Helpers with nothing to mark do this.
  void faultChunksIn() {
    if (heap_.freeBlocks.ahead.isAnyWanted()) forHelpers_.notify();
  }

  // The rest is for one thread at a time.

  // Give it roots and rescans only while the team is idle.
  Marker& leader() { return leader_; }

  // In a pause, while the team is idle. The range must stay readable until the next call to `work`, which scans all
  // such ranges whatever its deadline.
  void addRoot(Range range);

  // Marks with up to `seats` markers until nothing is left, which gives true, or until the deadline, when the helpers
  // take over.
  bool work(std::size_t seats, Time deadline);

  // In the last pause, once all that is alive is marked.
  void clearAbandoned();

  // How many markers may be at work from now on.
  void setSeats(std::size_t seats) { seats_ = seats; }

  // Has a helper call `tidy`. The team is not idle until that is done.
  void tidyInBackground();

  struct Totals {
    std::size_t markedBytes = 0;
    Duration time{}; // Summed over the markers.
  };
  // What was done since the last call. The team must be idle.
  Totals takeTotals();

private:
  static void* runHelper(void* team);
  void help();
  bool join(Marker& marker);
  void takePart(Marker& marker, Time shareFrom, Time deadline);
  void scanRoots(Marker& marker);
  void offer(FunctionRef<void()> addWork);
  void leave(Marker& marker, Duration time);
  void countParts();

  heap::Heap& heap_;
  const bool& notesStrays_;
  Marker leader_;
  void (*tidy_)(void*);
  void* owner_;

  platform::Mutex lock_; // Guards the next group.
  Worklist offered_;
  platform::PageVector<Range> roots_, postponed_, abandoned_;
  Totals totals_;
  std::size_t working_ = 0;
  bool wantsTidy_ = false;

  // Those at work, and one more if work is on offer.
  alignas(platform::lineSize) std::atomic<std::size_t> parts_ = 0;
  std::atomic<std::size_t> waiting_ = 0, helpers_ = 0;
  std::atomic<std::size_t> unscannedRoots_ = 0; // In `roots_`, or being scanned.
  Relaxed<std::size_t> seats_ = 1;
  Relaxed<bool> hasOffer_;
  platform::Event forHelpers_, forLeader_;
};

} // namespace gleaner::collector
