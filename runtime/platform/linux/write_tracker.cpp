// userfaultfd's asynchronous write protection, read through the PAGEMAP_SCAN ioctl. Both are described in the kernel's
// Documentation/admin-guide/mm. Debian 12's headers predate them.
#include "platform/write_tracker.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <span>

namespace gleaner::platform {
namespace {

constexpr std::uint64_t featureUnpopulated = 1 << 13, featureAsynchronous = 1 << 15;
constexpr std::uint64_t pageIsWritten = 1 << 1, pageIsPresent = 1 << 3, pageIsSwapped = 1 << 4;
constexpr std::uint64_t protectMatching = 1 << 0, failIfUntracked = 1 << 1;

struct Region {
  std::uint64_t begin, end, categories;
};

struct ScanRequest {
  std::uint64_t size = sizeof(ScanRequest);
  std::uint64_t flags = protectMatching | failIfUntracked;
  std::uint64_t begin = 0, end = 0, walkEnd = 0;
  Region* regions = nullptr;
  std::uint64_t regionCount = 0, mostPages = 0, invertedCategories = 0;
  std::uint64_t allOf = pageIsWritten;
  std::uint64_t anyOf = 0;
  std::uint64_t returned = pageIsWritten;
};
static_assert(sizeof(ScanRequest) == 96);

constexpr unsigned long pagemapScan = _IOWR('f', 16, ScanRequest);

// The kernel's walk is several times as fast with no `anyOf`.
bool scan(int pagemap, Range range, std::uint64_t anyOf, FunctionRef<void(Range)> visit) {
  std::array<Region, 128> regions{};
  while (!range.empty()) {
    ScanRequest request{.begin = range.begin,
                        .end = range.end,
                        .regions = regions.data(),
                        .regionCount = regions.size(),
                        .anyOf = anyOf};
    const int count = ioctl(pagemap, pagemapScan, &request);
    if (count < 0) return false;
    for (const Region& region : std::span(regions).first(count)) visit({region.begin, region.end});
    if (static_cast<std::size_t>(count) < regions.size()) break;
    range.begin = regions.back().end; // Some kernels set walkEnd wrongly.
  }
  return true;
}

} // namespace

// Raw system calls, because the C library's open and close are cancellation points.
bool WriteTracker::File::adopt(long number) {
  if (number < 0) return false;
  // Out of the way of the numbers that the program expects open() to give it.
  constexpr int highNumber = 250;
  const int moved = fcntl(static_cast<int>(number), F_DUPFD_CLOEXEC, highNumber);
  syscall(SYS_close, number);
  struct stat status{};
  if (fstat(moved, &status) != 0) return false;
  number_ = moved;
  device_ = status.st_dev;
  inode_ = status.st_ino;
  return true;
}

int WriteTracker::File::numberIfOurs() const {
  struct stat status{};
  return number_ >= 0 && fstat(number_, &status) == 0 && status.st_dev == device_ && status.st_ino == inode_ ? number_
                                                                                                             : -1;
}

void WriteTracker::File::close() {
  if (numberIfOurs() >= 0) syscall(SYS_close, number_);
  number_ = -1;
}

bool WriteTracker::start(Range range) {
  // A filter may answer an unexpected call by killing the process, and there is no safe way to ask.
  if (prctl(PR_GET_SECCOMP) > 0) return false;

  uffdio_api api{.api = UFFD_API, .features = featureUnpopulated | featureAsynchronous, .ioctls = 0};
  uffdio_register registration{.range = {range.begin, range.size()}, .mode = UFFDIO_REGISTER_MODE_WP, .ioctls = 0};
  const bool started = faults_.adopt(syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY)) &&
                       ioctl(faults_.numberIfOurs(), UFFDIO_API, &api) == 0 &&
                       ioctl(faults_.numberIfOurs(), UFFDIO_REGISTER, &registration) == 0 &&
                       pagemap_.adopt(syscall(SYS_openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC)) &&
                       // Before Linux 6.9, closing the last descriptor left stale protection bits behind.
                       setProtection(range, 0);
  if (!started) stop();
  return started;
}

void WriteTracker::stop() {
  faults_.close();
  pagemap_.close();
}

bool WriteTracker::setProtection(Range range, std::uint64_t mode) const {
  uffdio_writeprotect request{.range = {range.begin, range.size()}, .mode = mode};
  return ioctl(faults_.numberIfOurs(), UFFDIO_WRITEPROTECT, &request) == 0;
}

bool WriteTracker::protect(Range range) const { return setProtection(range, UFFDIO_WRITEPROTECT_MODE_WP); }

void WriteTracker::unprotect(Range range) const { setProtection(range, 0); }

bool WriteTracker::protectPresent(Range range) const {
  return scan(pagemap_.numberIfOurs(), range, pageIsPresent | pageIsSwapped, [](Range) {});
}

bool WriteTracker::takeWritten(Range range, FunctionRef<void(Range)> visit) const {
  return scan(pagemap_.numberIfOurs(), range, 0, visit);
}

} // namespace gleaner::platform
