#include "platform/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <span>

#include "base/saved_errno.hpp"
#include "platform/cpu.hpp"

namespace gleaner::platform {
namespace {

constexpr int madviseCollapse = 25; // Linux 6.1; glibc 2.36 has no name for it.

// The kernel orders one thread's unmapping before another's mapping of the same addresses. ThreadSanitizer does not
// see raw system calls, so this states that order again.
constinit std::atomic<unsigned> unmappings = 0;
void beforeUnmapping() { unmappings.fetch_add(1, std::memory_order_release); }

Address afterMapping(long result) {
  static_cast<void>(unmappings.load(std::memory_order_acquire));
  return result == -1 ? 0 : result;
}

Address map(std::size_t size, int protection, int flags, Address at = 0) {
  return afterMapping(systemCall(SYS_mmap, at, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0));
}

bool advise(Range range, int advice) { return systemCall(SYS_madvise, range.begin, range.size(), advice) == 0; }

constinit std::atomic<Address> spareNext = 0;
constinit Address spareEnd = 0;

Address takeSpare(std::size_t size) {
  for (Address next = spareNext; size <= spareEnd - next;)
    if (spareNext.compare_exchange_weak(next, next + size)) return next;
  return 0;
}

// Reads the "begin-end " that opens each line of /proc/self/maps, one character at a time.
class MapsParser {
public:
  // Gives a mapping when a character completes its addresses.
  std::optional<Range> feed(char character) {
    if (character == '\n') {
      *this = {};
    } else if (field_ < bounds_.size() && (character == '-' || character == ' ')) {
      if (++field_ == bounds_.size()) return Range{bounds_[0], bounds_[1]};
    } else if (field_ < bounds_.size()) {
      bounds_[field_] = bounds_[field_] * 16 + (character <= '9' ? character - '0' : character - 'a' + 10);
    }
    return {};
  }

private:
  std::array<Address, 2> bounds_{};
  std::size_t field_ = 0;
};

} // namespace

Address reserve(std::size_t size) {
  // Without MAP_NORESERVE, so that commit() is subject to the kernel's check for absurd requests.
  const Address mapped = map(size + hugePageSize, PROT_NONE, 0);
  if (!mapped) return 0;
  const Address begin = roundUp(mapped, hugePageSize);
  unmap({mapped, begin});
  unmap({begin + size, mapped + size + hugePageSize});
  return begin;
}

bool commit(Range range) { return systemCall(SYS_mprotect, range.begin, range.size(), PROT_READ | PROT_WRITE) == 0; }

Address mapZeroes(std::size_t size) {
  const Address begin = map(size, PROT_READ | PROT_WRITE, MAP_NORESERVE);
  if (!begin) return takeSpare(size);
  // Where huge pages are the default, the first byte written to each table would cost 2 MB.
  advise({begin, begin + size}, MADV_NOHUGEPAGE);
  return begin;
}

bool reserveAt(Range range) { return map(range.size(), PROT_NONE, MAP_FIXED_NOREPLACE, range.begin) != 0; }

bool mapZeroesAt(Range range) {
  if (!map(range.size(), PROT_READ | PROT_WRITE, MAP_NORESERVE | MAP_FIXED_NOREPLACE, range.begin)) return false;
  advise(range, MADV_NOHUGEPAGE);
  return true;
}

void keepSpareZeroes() {
  constexpr std::size_t size = 2 * mib;
  spareNext = mapZeroes(size);
  spareEnd = spareNext ? spareNext + size : 0;
}

bool replaceWithZeroes(Range range) { return map(range.size(), PROT_READ | PROT_WRITE, MAP_FIXED, range.begin) != 0; }

Address remap(Range range, std::size_t size) {
  beforeUnmapping();
  if (const Address moved = afterMapping(systemCall(SYS_mremap, range.begin, range.size(), size, MREMAP_MAYMOVE)))
    return moved;
  const Address copy = mapZeroes(size);
  if (!copy) return 0;
  std::memcpy(pointerTo(copy), pointerTo(range.begin), range.size());
  unmap(range);
  return copy;
}

void unmap(Range range) {
  beforeUnmapping();
  if (!range.empty()) systemCall(SYS_munmap, range.begin, range.size());
}

bool discard(Range range) { return advise(range, MADV_DONTNEED); }
void populate(Range range) { advise(range, MADV_POPULATE_WRITE); }

void preferHugePages(Range range) { advise(range, MADV_HUGEPAGE); }
void collapseToHugePages(Range range) { advise(range, madviseCollapse); }

std::size_t physicalMemory() {
  struct sysinfo system{};
  sysinfo(&system);
  return (system.totalram + system.totalswap) * system.mem_unit;
}

std::size_t addressSpaceLimit() {
  rlimit addresses{RLIM_INFINITY, RLIM_INFINITY}, data = addresses;
  getrlimit(RLIMIT_AS, &addresses);
  getrlimit(RLIMIT_DATA, &data);
  return std::min(addresses.rlim_cur, data.rlim_cur);
}

// The kernel copies the new signal mask before it checks what to do with it (kernel/signal.c), and that is nonsense.
bool isReadable(Address address) {
  constexpr int noSuchOperation = -1;
  systemCall(SYS_rt_sigprocmask, noSuchOperation, roundDown(address, wordSize), nullptr, wordSize);
  return errno != EFAULT;
}

void forEachReadablePage(Range range, FunctionRef<void(Range)> visit) {
  for (Address page = roundDown(range.begin, pageSize); page < range.end; page += pageSize)
    if (isReadable(page)) visit(range.within({page, page + pageSize}));
}

// With MS_ASYNC, msync does nothing but fail with ENOMEM at a hole. If it is refused, mincore tells page by page.
bool hasHole(Range pages) {
  const SavedErrno saved;
  if (systemCall(SYS_msync, pages.begin, pages.size(), MS_ASYNC) == 0) return false;
  if (errno == ENOMEM) return true;
  for (char isResident = 0; !pages.empty(); pages.end -= pageSize)
    if (systemCall(SYS_mincore, pages.end - pageSize, pageSize, &isResident) != 0) return errno == ENOMEM;
  return false;
}

Range mappedEndOf(Range range) {
  const Range pages = pagesAround(range);
  Range unknown{pages.begin / pageSize, pages.end / pageSize};
  for (std::size_t page = unknown.begin; !unknown.empty(); page = unknown.begin + unknown.size() / 2)
    hasHole({page * pageSize, pages.end}) ? unknown.begin = page + 1 : unknown.end = page;
  return range.within({unknown.begin * pageSize, range.end});
}

Range programBreak() {
  static constinit Address first = 0;
  const Address now = addressOf(sbrk(0));
  if (!first) first = now;
  return {first, now};
}

std::optional<Range> mappingAround(Address address) {
  const long file = systemCall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::optional<Range> found;
  MapsParser parser;
  std::array<char, kib> buffer{};
  for (long size = 0; !found && (size = systemCall(SYS_read, file, buffer.data(), buffer.size())) > 0;)
    for (const char character : std::span(buffer).first(size))
      if (const auto mapping = parser.feed(character); mapping && mapping->contains(address)) found = mapping;
  systemCall(SYS_close, file);
  return found;
}

} // namespace gleaner::platform
