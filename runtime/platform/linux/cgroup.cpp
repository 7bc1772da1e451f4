// cgroups(7) has the format of /proc/self/cgroup. The hierarchies are taken to be where systemd and every container
// runtime mount them.
#include "platform/cgroup.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <array>
#include <charconv>
#include <climits>
#include <cstdio>
#include <span>
#include <string_view>

#include "platform/cpu.hpp"
#include "platform/memory.hpp"

namespace gleaner::platform {
namespace {

using std::string_view;

// Gives nothing for a file that cannot be read.
string_view readFile(std::span<char> buffer, const char* root, const char* mount, string_view group, const char* name) {
  std::array<char, PATH_MAX> path{};
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length is given.
  std::snprintf(path.data(), path.size(), "%s%s%.*s/%s", root, mount, static_cast<int>(group.size()), group.data(),
                name);
  const long file = systemCall(SYS_openat, AT_FDCWD, path.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const long size = systemCall(SYS_read, file, buffer.data(), buffer.size());
  systemCall(SYS_close, file);
  return {buffer.data(), static_cast<std::size_t>(std::max(size, 0L))};
}

// A container may see its own group as the root, while the path is the host's. Going up finds that too.
std::size_t leastLimit(const char* root, const char* mount, string_view group, const char* name) {
  std::size_t least = SIZE_MAX;
  for (;; group = group.substr(0, group.rfind('/'))) {
    std::array<char, 32> buffer{};
    const string_view text = readFile(buffer, root, mount, group, name);
    std::size_t limit = SIZE_MAX; // Stays for "max".
    std::from_chars(text.begin(), text.end(), limit);
    least = std::min(least, limit);
    if (!group.starts_with('/')) return least;
  }
}

string_view takeUntil(string_view& text, char separator) {
  const string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

} // namespace

std::optional<std::size_t> cgroupMemoryLimit(const char* root) {
  std::array<char, 4 * kib> buffer{};
  std::size_t least = SIZE_MAX;
  for (string_view lines = readFile(buffer, root, "/proc/self", "", "cgroup"); !lines.empty();) {
    string_view group = takeUntil(lines, '\n');
    takeUntil(group, ':');
    string_view controllers = takeUntil(group, ':');
    if (group == "/") group.remove_prefix(1);
    if (controllers.empty()) least = std::min(least, leastLimit(root, "/sys/fs/cgroup", group, "memory.max"));
    while (!controllers.empty())
      if (takeUntil(controllers, ',') == "memory")
        least = std::min(least, leastLimit(root, "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
  }
  // Version 1 writes a huge number for no limit.
  if (least >= physicalMemory()) return {};
  return least;
}

} // namespace gleaner::platform
