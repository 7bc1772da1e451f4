#include "platform/replaced_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "base/time.hpp"
#include "platform/cpu.hpp"

namespace gleaner::platform {

ReplacedFile::~ReplacedFile() {
  if (file_ >= 0) systemCall(SYS_close, file_);
  if (hasDraft_) systemCall(SYS_unlink, draftPath_.begin());
  draftPath_.release();
  buffer_.release();
}

bool ReplacedFile::open(const char* path) {
  path_ = path;
  // Renaming would put a plain file in place of a device, a pipe or a link such as /dev/stdout.
  if (struct stat status{}; lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
    S_ISDIR(status.st_mode) ? fail(EISDIR) : fail(EEXIST, "something other than a plain file has that name");
  else if (!*path)
    fail(ENOENT, "the path is empty");
  if (error_) return false;

  constexpr std::size_t suffixRoom = 32;
  draftPath_.resize(std::strlen(path) + suffixRoom);
  std::snprintf(draftPath_.begin(), draftPath_.size(), "%s.%lx.part", path, Clock::now().time_since_epoch().count());
  file_ = systemCall(SYS_openat, AT_FDCWD, draftPath_.begin(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  hasDraft_ = file_ >= 0;
  if (!hasDraft_) fail(errno);
  return hasDraft_;
}

void ReplacedFile::write(std::string_view bytes) {
  writeInPlace(bytes.size(), [&](char* begin) { return begin + bytes.copy(begin, bytes.size()); });
}

void ReplacedFile::flush() {
  for (const char* next = buffer_.begin(); next != buffer_.end() && !error_;)
    if (const long written = systemCall(SYS_write, file_, next, buffer_.end() - next); written >= 0)
      next += written;
    else if (errno != EINTR)
      fail(errno);
  buffer_.clear();
}

void ReplacedFile::commit() {
  flush();
  if (error_) return;
  if (systemCall(SYS_fsync, file_) != 0 || systemCall(SYS_close, std::exchange(file_, -1)) != 0 ||
      systemCall(SYS_rename, draftPath_.begin(), path_) != 0)
    fail(errno);
  hasDraft_ = error_ != 0;
}

// strerror may allocate.
void ReplacedFile::fail(int error, const char* cause) {
  if (error_) return;
  error_ = error;
  cause_ = cause ? cause : strerrordesc_np(error);
}

} // namespace gleaner::platform
