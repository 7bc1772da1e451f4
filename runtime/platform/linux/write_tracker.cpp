// userfaultfd's asynchronous write protection, as the kernel's Documentation/admin-guide/mm/userfaultfd.rst describes
// it. Debian 12's headers predate it.
#include "platform/write_tracker.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "platform/cpu.hpp"
#include "platform/pagemap.hpp"
#include "platform/threads.hpp"

namespace gleaner::platform {
namespace {

constexpr std::uint64_t featureUnpopulated = 1 << 13, featureAsynchronous = 1 << 15;

} // namespace

bool WriteTracker::File::adopt(long number) {
  if (number < 0) return false;
  // Out of the way of the numbers that the program expects open() to give it.
  constexpr int highNumber = 250;
  const int moved = fcntl(static_cast<int>(number), F_DUPFD_CLOEXEC, highNumber);
  systemCall(SYS_close, number);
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
  if (numberIfOurs() >= 0) systemCall(SYS_close, number_);
  number_ = -1;
}

bool WriteTracker::start(Range range) {
  if (areCallsFiltered()) return false;

  uffdio_api api{.api = UFFD_API, .features = featureUnpopulated | featureAsynchronous, .ioctls = 0};
  uffdio_register registration{.range = {range.begin, range.size()}, .mode = UFFDIO_REGISTER_MODE_WP, .ioctls = 0};
  const bool started = faults_.adopt(systemCall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY)) &&
                       ioctl(faults_.numberIfOurs(), UFFDIO_API, &api) == 0 &&
                       ioctl(faults_.numberIfOurs(), UFFDIO_REGISTER, &registration) == 0 &&
                       pagemap_.adopt(openPagemap()) &&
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

bool WriteTracker::protect(Range range, Pages pages) const {
  if (pages == Pages::present) return takeWritten(range, pages, [](Range) {});
  return setProtection(range, UFFDIO_WRITEPROTECT_MODE_WP);
}

void WriteTracker::unprotect(Range range) const { setProtection(range, 0); }

bool WriteTracker::takeWritten(Range range, Pages pages, FunctionRef<void(Range)> visit) const {
  // The kernel's walk is several times as fast with no `anyOf`.
  const PageQuery all{true, PageQuery::written, 0},
      present{true, PageQuery::written, PageQuery::touched, PageQuery::onlyRead};
  return scanPages(pagemap_.numberIfOurs(), range, pages == Pages::all ? all : present, visit);
}

void WriteTracker::forEachTouched(Range range, FunctionRef<void(Range)> visit) const {
  if (!scanPages(pagemap_.numberIfOurs(), range, everWritten, visit)) visit(range);
}

} // namespace gleaner::platform
