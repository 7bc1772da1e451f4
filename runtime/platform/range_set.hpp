#pragma once

#include <algorithm>
#include <array>

#include "platform/page_vector.hpp"

namespace gleaner::platform {

// A set of addresses, for use where malloc is out of bounds.
class RangeSet {
public:
  bool empty() const { return ranges_.empty(); }
  const Range* begin() const { return ranges_.begin(); }
  const Range* end() const { return ranges_.end(); }

  bool contains(Address address) const { return !overlapping({address, address + 1}).empty(); }

  void add(Range range) {
    if (range.empty()) return;
    const std::span<Range> joined = overlapping({range.begin - 1, range.end + 1});
    if (!joined.empty()) range = {std::min(range.begin, joined.back().begin), std::max(range.end, joined.front().end)};
    ranges_.replace(joined, {&range, 1});
  }

  void remove(Range range) {
    const std::span<Range> cut = overlapping(range);
    if (cut.empty() || range.empty()) return;
    const std::array<Range, 2> ends{{{range.end, cut.front().end}, {cut.back().begin, range.begin}}};
    ranges_.replace(cut, {ends.begin() + (ends[0].empty() ? 1 : 0), ends.end() - (ends[1].empty() ? 1 : 0)});
  }

  // Moves what it has of a range to another set.
  void moveTo(RangeSet& other, Range range) {
    forEachWithin(range, [&](Range part) { other.add(part); });
    remove(range);
  }

  template <class Visit> void forEachWithin(Range range, Visit visit) const {
    for (const Range each : overlapping(range)) visit(each.within(range));
  }

  // Visits the parts of a range that are not in the set.
  template <class Visit> [[gnu::always_inline]] void forEachGap(Range range, Visit visit) const {
    const std::span<Range> present = overlapping(range);
    for (std::size_t index = 0; index <= present.size(); ++index) {
      const Range gap{index < present.size() ? present[index].end : range.begin,
                      index > 0 ? present[index - 1].begin : range.end};
      if (!gap.empty()) visit(gap);
    }
  }

  void release() { ranges_.release(); }

private:
  std::span<Range> overlapping(Range range) const {
    Range* first = std::ranges::partition_point(ranges_, [&](Range each) { return each.begin >= range.end; });
    return {first, std::partition_point(first, ranges_.end(), [&](Range each) { return each.end > range.begin; })};
  }

  // Disjoint, and highest first: the kernel hands out mappings downwards, so most go at the end.
  PageVector<Range> ranges_;
};

} // namespace gleaner::platform
