// Which parts of the heap may have changed since a marker last saw them. A chunk that is not write-protected counts as
// written from end to end, so the answer is right, if useless, when the kernel does not help. Guarded by the heap's
// lock.
#pragma once

#include "heap/space.hpp"
#include "platform/write_tracker.hpp"

namespace gleaner::heap {

class WrittenPages {
public:
  explicit constexpr WrittenPages(Space& space) : space_(space) {}

  bool isTracking() const { return isTracking_; }

  // Does nothing where the kernel has refused before.
  void startTracking();
  void stopTracking();

  bool wasRefused() const { return wasRefused_; }

  // Before allocating in a chunk: one system call now saves a fault on every page.
  void open(Chunk& chunk);

  // For a marker: visits the pages of a range that may hold anything but zeroes.
  void forEachTouched(Range range, FunctionRef<void(Range)> visit) const;

  // The next two are for a pause.

  // Reports what was written since the last call to protect(). Returns the number of pages that took a fault.
  std::size_t takeWritten(FunctionRef<void(Range)> visit);

  // Protects every chunk that may hold pointers, apart from `spared`, which are about to be opened again.
  void protect(std::span<const std::uint32_t> spared = {});

  // Mends one huge page that tracking broke. Returns whether there was one.
  bool mendSome();

private:
  // Calls visit(first, count) for each longest run of chunks that `select` accepts.
  template <class Select, class Visit> void forEachRun(Select select, Visit visit);
  // Calls visit(range, pages) for such runs, apart by which pages the tracker should look at.
  template <class Select, class Visit> void forEachLikeRun(Select select, Visit visit);

  Space& space_;
  platform::WriteTracker tracker_;
  Relaxed<bool> isTracking_;
  bool wasRefused_ = false;
};

} // namespace gleaner::heap
