// GLEANER_AUDIT: looks for pointers where descriptors say that there are none.
#pragma once

#include "lifetimes/late_marker.hpp"

namespace gleaner::collector {

class Auditor {
public:
  constexpr Auditor(const heap::Heap& heap, lifetimes::LateMarker& marker) : heap_(heap), marker_(marker) {}

  // Scans every marked cell conservatively. Keeps what only that finds, and reports each place in a type once.
  void run();

private:
  void scan(const heap::Cell& cell);
  void reportOnce(const heap::Cell& holder, Address at, const heap::Cell& target);

  const heap::Heap& heap_;
  lifetimes::LateMarker& marker_;
  platform::PageVector<Address> kept_;
  platform::AddressMap<bool> wasReported_;
};

} // namespace gleaner::collector
