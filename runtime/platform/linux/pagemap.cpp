// /proc/self/pagemap and its PAGEMAP_SCAN ioctl, as the kernel's Documentation/admin-guide/mm/pagemap.rst describes
// them. Debian 12's headers predate the ioctl.
#include "platform/pagemap.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <array>
#include <span>

#include "platform/cpu.hpp"
#include "platform/memory.hpp"

namespace gleaner::platform {
namespace {

struct Region {
  std::uint64_t begin, end, categories;
};

struct ScanRequest {
  static constexpr std::uint64_t protectMatching = 1 << 0, failIfUntracked = 1 << 1;

  std::uint64_t size = sizeof(ScanRequest);
  std::uint64_t flags = 0;
  std::uint64_t begin = 0, end = 0, walkEnd = 0;
  Region* regions = nullptr;
  std::uint64_t regionCount = 0, mostPages = 0, invertedCategories = 0;
  std::uint64_t allOf = 0, anyOf = 0, returned = 0;
};
static_assert(sizeof(ScanRequest) == 96);

constexpr unsigned long pagemapScan = _IOWR('f', 16, ScanRequest);

// The file has a word for each page. Returns what it could not read.
Range readEntries(int pagemap, Range range, FunctionRef<void(Range)> visit) {
  constexpr std::uint64_t presentOrSwapped = std::uint64_t{3} << 62, ofFile = std::uint64_t{1} << 61;
  std::array<std::uint64_t, 128> entries{};
  Range run{range.begin, range.begin};
  while (!range.empty()) {
    const std::size_t wanted = std::min(range.size() / pageSize, entries.size());
    const long bytes =
        systemCall(SYS_pread64, pagemap, entries.data(), wanted * wordSize, range.begin / pageSize * wordSize);
    if (bytes <= 0) break;
    for (const std::uint64_t entry : std::span(entries).first(bytes / wordSize)) {
      range.begin += pageSize;
      if (entry & presentOrSwapped && !(entry & ofFile)) {
        run.end = range.begin;
        continue;
      }
      if (!run.empty()) visit(run);
      run = {range.begin, range.begin};
    }
  }
  if (!run.empty()) visit(run);
  return range;
}

} // namespace

// Once the main thread has ended, /proc/self no longer has the process's memory.
int openPagemap() {
  return static_cast<int>(systemCall(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC));
}

bool scanPages(int pagemap, Range range, PageQuery query, FunctionRef<void(Range)> visit) {
  std::array<Region, 128> regions{};
  while (!range.empty()) {
    ScanRequest request{.flags = query.protects ? ScanRequest::protectMatching | ScanRequest::failIfUntracked : 0,
                        .begin = range.begin,
                        .end = range.end,
                        .regions = regions.data(),
                        .regionCount = regions.size(),
                        .invertedCategories = query.noneOf,
                        .allOf = query.allOf | query.noneOf,
                        .anyOf = query.anyOf,
                        .returned = query.allOf};
    const long count = systemCall(SYS_ioctl, pagemap, pagemapScan, &request);
    if (count < 0) return false;
    for (const Region& region : std::span(regions).first(count)) visit({region.begin, region.end});
    if (static_cast<std::size_t>(count) < regions.size()) break;
    range.begin = regions.back().end; // Some kernels set walkEnd wrongly.
  }
  return true;
}

TouchedPages::~TouchedPages() {
  if (file_ >= 0) systemCall(SYS_close, file_);
}

// Returns the pages that the kernel did not tell about.
Range TouchedPages::ask(Range pages, FunctionRef<void(Range)> visit) {
  if (file_ == unopened) file_ = openPagemap();
  return scanPages(file_, pages, everWritten, visit) ? Range{} : readEntries(file_, pages, visit);
}

void TouchedPages::forEach(Range range, FunctionRef<void(Range)> visit) {
  constexpr std::size_t worthAsking = 16 * kib;
  const auto visitWithin = [&](Range pages) { visit(pages.within(range)); };
  const Range rest = range.size() > worthAsking ? ask(pagesAround(range), visitWithin) : range;
  if (!rest.empty()) visitWithin(rest);
}

// Reading past the end of the file would raise SIGBUS. Truncating it also drops the copies there.
void TouchedPages::forEachCopied(Range range, FunctionRef<void(Range)> visit) {
  const auto visitWithin = [&](Range pages) { visit(pages.within(range)); };
  forEachReadablePage(ask(pagesAround(range), visitWithin), visitWithin);
}

} // namespace gleaner::platform
