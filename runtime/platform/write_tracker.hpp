// Asks the kernel which pages have been written, by anyone: the program, a library, or a system call. A protected page
// stays writable. Its first write costs a fault of about a microsecond, which the kernel resolves by itself.
#pragma once

#include <sys/types.h>

#include "base/address.hpp"
#include "base/function_ref.hpp"

namespace gleaner::platform {

class WriteTracker {
public:
  // Fails on kernels before 6.7, and under a system-call filter.
  [[nodiscard]] bool start(Range range);

  // Also for a child after fork, where the inherited descriptors would act on the parent's pages.
  void stop();

  // Those that are present are slower to find. But where nothing was touched yet, nothing is then reported, and the
  // first touch still brings a huge page. It counts as written.
  enum class Pages : bool { all, present };

  // These two fail if tracking was lost, as when the program closes every descriptor.
  [[nodiscard]] bool protect(Range range, Pages pages) const;
  // Reports the pages written since they were protected, and protects them again.
  [[nodiscard]] bool takeWritten(Range range, Pages pages, FunctionRef<void(Range)> visit) const;

  // Visits the pages that may hold anything but zeroes. Opens no descriptor, so the program may be running.
  void forEachTouched(Range range, FunctionRef<void(Range)> visit) const;

  // Only saves faults: the pages then count as written.
  void unprotect(Range range) const;

private:
  // The program may close a descriptor and open something else under its number.
  class File {
  public:
    bool adopt(long number);
    void close();
    int numberIfOurs() const;

  private:
    int number_ = -1;
    dev_t device_ = 0;
    ino_t inode_ = 0;
  };

  bool setProtection(Range range, std::uint64_t mode) const;

  File faults_, pagemap_;
};

} // namespace gleaner::platform
