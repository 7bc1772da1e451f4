#include "roots/mappings.hpp"

#include "platform/modules.hpp"

namespace gleaner::roots {

void Mappings::noteMapped(Range range, Backing backing, Access access) {
  noteUnmapped(range);
  if (heap_.space.contains(range.begin)) {
    if (backing == Backing::anonymous && access == Access::write) return;
    heap_.sealed.add(range);
    if (backing != Backing::anonymous) replaced_.add(range);
    return;
  }
  if (backing == Backing::shared && platform::isInModule(range.begin)) hasSharedGlobals_ = true;
  if (backing == Backing::privateFile) files_.add(range);
  if (backing == Backing::anonymous || (backing == Backing::privateFile && access == Access::write)) {
    (access == Access::none ? unreadable_ : readable_).add(range);
    return;
  }
  if (backing == Backing::privateFile) pristine_.add(range);
  if (access == Access::none) doubtful_.add(range);
}

void Mappings::noteUnmapped(Range range) {
  for (platform::RangeSet* set :
       {&readable_, &unreadable_, &files_, &pristine_, &doubtful_, &guards_, &notInherited_, &replaced_})
    set->remove(range);
  if (heap_.space.contains(range.begin)) heap_.sealed.remove(range);
  forgetSaved(range);
}

// What mremap moves is within one mapping.
void Mappings::noteMoved(Range from, Range to, bool keepsOld) {
  const bool isReadable = readable_.contains(from.begin), isUnreadable = unreadable_.contains(from.begin);
  const bool isOfFile = files_.contains(from.begin);
  const Range kept{from.begin, from.begin + std::min(from.size(), to.size())};
  platform::Scratch<platform::PageVector<Saved>> moved;
  for (const Saved& saved : saved_)
    if (kept.contains(~saved.invertedSlot)) moved.push({~(~saved.invertedSlot - from.begin + to.begin), saved.value});
  if (!keepsOld) noteUnmapped(from);
  const bool isRoot = isReadable || isUnreadable;
  const Backing backing = isOfFile ? Backing::privateFile : isRoot ? Backing::anonymous : Backing::shared;
  noteMapped(to, backing, isOfFile && isRoot ? Access::write : Access::read);
  if (isUnreadable) noteProtected(to, Access::none);
  moved.moveTo(saved_, moved.size());
}

void Mappings::noteProtected(Range range, Access access) {
  if (heap_.space.contains(range.begin)) {
    if (access != Access::write) {
      heap_.sealed.add(range);
      return;
    }
    replaced_.forEachGap(range, [&](Range part) {
      heap_.sealed.remove(part);
      forgetSaved(part);
    });
    heap_.noteWritten(range); // Markers have passed over these pages.
  } else if (access == Access::none) {
    readable_.moveTo(unreadable_, range);
    unreadable_.forEachGap(range, [&](Range part) { doubtful_.add(part); });
  } else {
    unreadable_.moveTo(readable_, range);
    if (access == Access::write) pristine_.moveTo(readable_, range);
    doubtful_.remove(range);
    forgetSaved(range);
  }
}

// Either way, the pages lose their contents.
void Mappings::noteGuards(Range range, bool installed) {
  if (installed && heap_.space.contains(range.begin))
    noteMapped(range, Backing::shared, Access::none);
  else if (heap_.space.contains(range.begin))
    noteUnmapped(range);
  else
    installed ? guards_.add(range) : guards_.remove(range);
}

void Mappings::afterForkInChild() {
  while (!notInherited_.empty()) {
    const Range range = *notInherited_.begin();
    noteUnmapped(range);
    if (heap_.space.contains(range.begin) && !platform::replaceWithZeroes(range))
      fatal("cannot fill a hole that fork left in the heap (errno %d)", errno);
  }
}

void Mappings::forEachToSave(Range range, FunctionRef<void(Range)> visit) const {
  if (heap_.space.contains(range.begin))
    heap_.sealed.forEachGap(range, visit);
  else if (platform::isInModule(range.begin))
    doubtful_.forEachGap(range, visit);
  else
    readable_.forEachWithin(range, visit);
}

bool Mappings::needsSaving(Range range, Access access) const {
  // The collector also writes to the heap's cells.
  if (access == Access::write || (access == Access::read && !heap_.space.contains(range.begin))) return false;
  bool found = false;
  forEachToSave(range, [&](Range) { found = true; });
  return found;
}

void Mappings::save(Range range) {
  platform::TouchedPages touched;
  const heap::Sieve sieve(heap_.space.range());
  const auto saveAll = [&](Range pages) {
    sieve.forEach(pages, [&](Address at) { saved_.push({~at, heap::readWord(at)}); });
  };
  forEachToSave(range, [&](Range part) { forEachTouched(touched, part, saveAll); });
}

void Mappings::forEachTouched(platform::TouchedPages& touched, Range range, FunctionRef<void(Range)> visit) const {
  guards_.forEachGap(range, [&](Range part) {
    files_.forEachGap(part, [&](Range anonymous) { touched.forEach(anonymous, visit); });
    files_.forEachWithin(part, [&](Range ofFile) { touched.forEachCopied(ofFile, visit); });
  });
}

void Mappings::forgetSaved(Range range) {
  saved_.removeIf([&](const Saved& saved) { return range.contains(~saved.invertedSlot); });
}

void Mappings::forEachRoot(platform::TouchedPages& touched, FunctionRef<void(Range)> visit) const {
  for (const Range range : readable_) forEachTouched(touched, range, visit);
  if (const Range grown = platform::programBreak(); !grown.empty())
    forEachReadable(grown, [&](Range part) { touched.forEach(part, visit); });
  visit(saved_.bytes());
}

void Mappings::forEachReadable(Range range, FunctionRef<void(Range)> visit) const {
  const auto visitUnguarded = [&](Range part) { guards_.forEachGap(part, visit); };
  (heap_.space.contains(range.begin) ? heap_.sealed : unreadable_).forEachGap(range, [&](Range part) {
    doubtful_.forEachGap(part, visitUnguarded);
    doubtful_.forEachWithin(part, [&](Range doubted) { platform::forEachReadablePage(doubted, visit); });
  });
}

void Mappings::unsealDead() {
  const heap::Space& space = heap_.space;
  platform::Scratch<platform::RangeSet> dead;
  for (const Range range : heap_.sealed)
    for (Address at = range.begin; at < range.end;) {
      const auto cell = space.find(at);
      const Range part = range.within(cell ? platform::pagesAround(cell->range()) : Range{at, at + platform::pageSize});
      if (!cell || !space.isMarked(*cell)) dead.add({at, part.end});
      at = part.end;
    }
  for (const Range range : dead) {
    bool isOrdinary = true;
    replaced_.forEachWithin(range, [&](Range part) { isOrdinary = platform::replaceWithZeroes(part) && isOrdinary; });
    if (!isOrdinary || !platform::commit(range))
      fatal("cannot make the pages of a dead block writable again (errno %d)", errno);
    noteUnmapped(range);
  }
}

} // namespace gleaner::roots
