#include "platform/process_image.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>

#include <array>

#include "base/option_text.hpp"
#include "base/report.hpp"
#include "platform/cpu.hpp"
#include "platform/memory.hpp"

namespace gleaner::platform {

Range loaderModule() {
  dl_find_object found{};
  if (_dl_find_object(pointerTo(_r_debug.r_brk), &found) != 0) fatal("cannot find the dynamic loader");
  return {addressOf(found.dlfo_map_start), addressOf(found.dlfo_map_end)};
}

// The third number of statm, in pages: see proc(5).
std::size_t residentFileBytes() {
  const long file = systemCall(SYS_openat, AT_FDCWD, "/proc/thread-self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  std::array<char, 128> buffer{};
  std::string_view text(buffer.data(), std::max(systemCall(SYS_read, file, buffer.data(), buffer.size()), 0L));
  systemCall(SYS_close, file);
  std::size_t pages = 0;
  for (int field = 0; field < 3; ++field) pages = takeNumber<std::size_t>(text).value_or(0);
  return pages * pageSize;
}

} // namespace gleaner::platform
