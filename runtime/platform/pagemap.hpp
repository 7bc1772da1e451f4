// What the kernel knows about this process's pages.
#pragma once

#include <cstdint>

#include "base/address.hpp"
#include "base/function_ref.hpp"

namespace gleaner::platform {

// Tells which pages of private anonymous memory may hold anything but zeroes. Reading the others would be slow, and
// would cost memory for page tables.
class TouchedPages {
public:
  TouchedPages() = default;
  TouchedPages(const TouchedPages&) = delete;
  TouchedPages& operator=(const TouchedPages&) = delete;
  ~TouchedPages();

  // Where the kernel does not tell, that is every page.
  void forEach(Range range, FunctionRef<void(Range)> visit);

  // The same for a private mapping of a file: the pages that a write has copied.
  void forEachCopied(Range range, FunctionRef<void(Range)> visit);

private:
  static constexpr int unopened = -2;

  Range ask(Range pages, FunctionRef<void(Range)> visit);

  int file_ = unopened;
};

// The rest is for the write tracker.

// Returns a descriptor, or -1.
int openPagemap();

struct PageQuery {
  static constexpr std::uint64_t written = 1 << 1, ofFile = 1 << 2, touched = 1 << 3 | 1 << 4;
  static constexpr std::uint64_t onlyRead = 1 << 5; // The shared page of zeroes is mapped there.

  bool protects; // Also write-protects the pages that match, and fails if they are not tracked.
  std::uint64_t allOf, anyOf, noneOf = 0;
};

inline constexpr PageQuery everWritten{false, 0, PageQuery::touched, PageQuery::ofFile | PageQuery::onlyRead};

// Visits the runs of pages that match. Fails before Linux 6.7.
[[nodiscard]] bool scanPages(int pagemap, Range range, PageQuery query, FunctionRef<void(Range)> visit);

} // namespace gleaner::platform
