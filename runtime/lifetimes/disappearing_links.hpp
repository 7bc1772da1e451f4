// Words, anywhere in memory, that are set to 0 when an object dies. They need not point to it.
#pragma once

#include "lifetimes/late_marker.hpp"
#include "lifetimes/record_list.hpp"

namespace gleaner::lifetimes {

class DisappearingLinks {
public:
  explicit constexpr DisappearingLinks(const heap::Space& space) : space_(space) {}

  // These two need the lifetimes' lock. 0 stands for no object.
  Address objectOf(Address word) {
    const Link* link = links_.find({word, 0});
    return link ? link->object : 0;
  }
  void set(Address word, Address object) {
    Link* known = links_.find({word, 0});
    if (object)
      links_.replace(known, oldCount_, {word, object});
    else if (known)
      known->cancel();
  }

  // The steps of a collection's last pause, in order.

  void clearDead(const LateMarker& marker, bool full) {
    if (full) oldCount_ = 0;
    for (Link& link : links_.from(oldCount_))
      if (link.object && !marker.isAlive(link.object)) {
        if (!isFreed(space_, link.word)) *pointerTo<Address>(link.word) = 0;
        link.cancel();
      }
  }

  void dropUnmarked(const LateMarker& marker) {
    links_.removeIf(oldCount_, [&](const Link& link) { return !link.object || !marker.isAlive(link.word); });
    oldCount_ = links_.size();
  }

private:
  struct Link {
    Address word, object;
    std::uint32_t before = 0;

    Address key() const { return word; }
    bool matches(const Link& other) const { return word == other.word; }
    void cancel() { object = 0; }
  };

  const heap::Space& space_;
  RecordList<Link> links_;
  std::size_t oldCount_ = 0; // These and their objects stay marked until the next full collection.
};

} // namespace gleaner::lifetimes
