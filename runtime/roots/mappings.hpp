// The program's private mappings, which are roots, and the pages that it has made unreadable.
//
// The runtime wraps every call that changes a mapping, and tells this class before any pause can begin. Before a page
// becomes unreadable, its pointers are copied: they cannot change until it is readable again.
#pragma once

#include "heap/heap.hpp"
#include "platform/pagemap.hpp"
#include "platform/range_set.hpp"

namespace gleaner::roots {

class Mappings {
public:
  explicit constexpr Mappings(heap::Heap& heap) : heap_(heap) {}

  // Guards the rest. A thread must not be stopped while it holds this: the collector takes it in each pause. A change
  // to the heap's own pages also needs the markers to be idle.
  platform::Mutex lock;

  // These follow a call that succeeded.
  enum class Access : std::uint8_t { none, read, write };
  enum class Backing : std::uint8_t { anonymous, privateFile, shared };
  void noteMapped(Range range, Backing backing, Access access);
  void noteUnmapped(Range range);
  void noteMoved(Range from, Range to, bool keepsOld);
  void noteProtected(Range range, Access access);
  void noteGuards(Range range, bool installed);
  void noteInheritance(Range range, bool inherited) {
    inherited ? notInherited_.remove(range) : notInherited_.add(range);
  }
  void afterForkInChild();

  // Whether the pointers in a range must be saved before it gets this access.
  bool needsSaving(Range range, Access access) const;
  void save(Range range);

  // The rest is for a pause.

  bool isRoot(Address address) const { return readable_.contains(address); }
  // Whether the program has ever mapped shared memory over a global. The kernel cannot tell if that was touched.
  bool hasSharedGlobals() const { return hasSharedGlobals_; }
  void forEachRoot(platform::TouchedPages& touched, FunctionRef<void(Range)> visit) const;

  // Visits the parts of other roots, such as globals and stacks, that can be read.
  void forEachReadable(Range range, FunctionRef<void(Range)> visit) const;

  // Makes the pages of unmarked cells ordinary again, before they are reused.
  void unsealDead();

private:
  struct Saved {
    Address invertedSlot; // Inverted, so that it keeps nothing alive.
    Address value;
  };

  void forgetSaved(Range range);
  void forEachTouched(platform::TouchedPages& touched, Range range, FunctionRef<void(Range)> visit) const;
  void forEachToSave(Range range, FunctionRef<void(Range)> visit) const;

  heap::Heap& heap_;
  platform::RangeSet readable_, unreadable_;
  // Private mappings of files, where only written pages matter, and those of them that have never been writable.
  platform::RangeSet files_, pristine_;
  // Other memory that was made unreadable. The C library may have unmapped and replaced it unseen, so it is probed.
  platform::RangeSet doubtful_;
  platform::RangeSet guards_, notInherited_; // By madvise, which later protection does not undo.
  platform::RangeSet replaced_; // The part of Heap::sealed that has another mapping in place of the heap's.
  platform::PageVector<Saved> saved_;
  bool hasSharedGlobals_ = false;
};

} // namespace gleaner::roots
