// The calls that change the process's mappings. No pause comes between one of them and the note of what it did.
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <ranges>

#include "api/runtime.hpp"

using namespace gleaner;
using api::runtime;
using platform::systemCall;
using Access = roots::Mappings::Access;
using Backing = roots::Mappings::Backing;

namespace {

// Linux 6.13; glibc 2.36 has no names for them.
constexpr int installGuards = 102, removeGuards = 103;

Range pagesAt(Address address, std::size_t size) { return {address, address + roundUp(size, platform::pageSize)}; }

// Memory that is only executable cannot be read on a processor with protection keys.
Access accessOf(long protection) {
  if (protection & PROT_WRITE) return Access::write;
  return protection & PROT_READ ? Access::read : Access::none;
}

// Programs call these from signal handlers too, so none may run while the lock is held.
long changeMappings(Address address, FunctionRef<long(roots::Mappings&)> change) {
  if (roots::thisThread.isInCallback) api::refuseCallback();
  long result = 0;
  int error = errno;
  const auto run = [&] {
    roots::Mappings& mappings = runtime.collector.mappings();
    const std::scoped_lock guard(mappings.lock);
    result = change(mappings);
    if (result == -1) error = errno;
  };
  if (runtime.heap.space.contains(address)) {
    runtime.collector.whileIdle(run);
  } else {
    const platform::BlockedSignals blocked;
    run();
  }
  errno = error;
  return result;
}

// The older way to ask for anonymous memory.
bool isZeroDevice(long file) {
  struct stat status{};
  return fstat(static_cast<int>(file), &status) == 0 && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5);
}

Backing backingOf(long flags, long file) {
  if ((flags & MAP_TYPE) != MAP_PRIVATE) return Backing::shared;
  return flags & MAP_ANONYMOUS || isZeroDevice(file) ? Backing::anonymous : Backing::privateFile;
}

long map(Address address, std::size_t size, long protection, long flags, long file, long offset) {
  return changeMappings(flags & MAP_FIXED ? address : 0, [&](roots::Mappings& mappings) {
    const long result = systemCall(SYS_mmap, address, size, protection, flags, file, offset);
    if (result == -1) return result;
    mappings.noteMapped(pagesAt(result, size), backingOf(flags, file), accessOf(protection));
    return result;
  });
}

long unmap(Address address, std::size_t size) {
  // A hole in the heap could be given to someone else.
  if (runtime.heap.space.contains(address))
    return map(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == -1 ? -1 : 0;
  return changeMappings(address, [&](roots::Mappings& mappings) {
    const long result = systemCall(SYS_munmap, address, size);
    if (result == 0) mappings.noteUnmapped(pagesAt(address, size));
    return result;
  });
}

long remap(Address address, std::size_t size, std::size_t newSize, long flags, Address target) {
  return changeMappings(flags & MREMAP_FIXED ? target : 0, [&](roots::Mappings& mappings) {
    const long result = systemCall(SYS_mremap, address, size, newSize, flags, target);
    if (result != -1) mappings.noteMoved(pagesAt(address, size), pagesAt(result, newSize), flags & MREMAP_DONTUNMAP);
    return result;
  });
}

// The part before the first hole.
Range mappedPrefix(Range range) {
  const auto pages = std::views::iota(std::size_t{0}, range.size() / platform::pageSize);
  const auto hole = std::ranges::partition_point(pages, [&](std::size_t page) {
    return !platform::hasHole(pagesAt(range.begin, (page + 1) * platform::pageSize));
  });
  return pagesAt(range.begin, (hole - pages.begin()) * platform::pageSize);
}

long protect(Address address, std::size_t size, long protection) {
  return changeMappings(address, [&](roots::Mappings& mappings) {
    // At a hole, mprotect fails and leaves the pages before it changed.
    Range range = pagesAt(address, size);
    if (platform::hasHole(range)) range = mappedPrefix(range);
    const Access access = accessOf(protection);
    // Read-only first, so that no other thread stores a pointer after the copy.
    const bool saves = mappings.needsSaving(range, access);
    if (saves && systemCall(SYS_mprotect, address, range.size(), PROT_READ | protection) == 0) mappings.save(range);
    const long result = systemCall(SYS_mprotect, address, range.size(), protection);
    if (result != 0) return result;
    if (!range.empty()) mappings.noteProtected(range, access);
    return range.size() < size ? systemCall(SYS_mprotect, address, size, protection) : result;
  });
}

// Any thread may have to read any page for a collection, so protection keys are refused as a processor without them
// would (pkey_alloc(2)). Only the default key is left.
long refuseKey() {
  errno = ENOSPC;
  return -1;
}

long protectWithKey(Address address, std::size_t size, long protection, int key) {
  if (key == -1 || key == 0) return protect(address, size, protection);
  errno = EINVAL;
  return -1;
}

long advise(Address address, std::size_t size, long advice) {
  const bool isOfGuards = advice == installGuards || advice == removeGuards;
  if (!isOfGuards && advice != MADV_DONTFORK && advice != MADV_DOFORK)
    return systemCall(SYS_madvise, address, size, advice);
  return changeMappings(address, [&](roots::Mappings& mappings) {
    const long result = systemCall(SYS_madvise, address, size, advice);
    if (result == 0 && isOfGuards) mappings.noteGuards(pagesAt(address, size), advice == installGuards);
    if (result == 0 && !isOfGuards) mappings.noteInheritance(pagesAt(address, size), advice == MADV_DOFORK);
    return result;
  });
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
#pragma GCC visibility push(default)
extern "C" {

void* mmap(void* address, std::size_t size, int protection, int flags, int file, off_t offset) noexcept {
  return pointerTo(map(addressOf(address), size, protection, flags, file, offset));
}
[[gnu::alias("mmap")]] void* mmap64(void*, std::size_t, int, int, int, off64_t) noexcept;

int munmap(void* address, std::size_t size) noexcept { return static_cast<int>(unmap(addressOf(address), size)); }

void* mremap(void* address, std::size_t size, std::size_t newSize, int flags, ...) noexcept {
  std::va_list rest;
  va_start(rest, flags);
  const Address target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, Address) : 0;
  va_end(rest);
  return pointerTo(remap(addressOf(address), size, newSize, flags, target));
}

int mprotect(void* address, std::size_t size, int protection) noexcept {
  return static_cast<int>(protect(addressOf(address), size, protection));
}

int pkey_alloc(unsigned, unsigned) noexcept { return static_cast<int>(refuseKey()); }
int pkey_mprotect(void* address, std::size_t size, int protection, int key) noexcept {
  return static_cast<int>(protectWithKey(addressOf(address), size, protection, key));
}

int madvise(void* address, std::size_t size, int advice) noexcept {
  return static_cast<int>(advise(addressOf(address), size, advice));
}

// The collector's tables are sized for the largest possible heap, and must not all be faulted in.
int mlockall(int flags) noexcept {
  return static_cast<int>(systemCall(SYS_mlockall, flags & (MCL_CURRENT | MCL_FUTURE) ? flags | MCL_ONFAULT : flags));
}

long syscall(long number, ...) noexcept {
  std::array<long, 6> given{};
  std::va_list rest;
  va_start(rest, number);
  for (long& argument : given) argument = va_arg(rest, long);
  va_end(rest);
  switch (number) {
  case SYS_mmap:
    return map(given[0], given[1], given[2], given[3], given[4], given[5]);
  case SYS_munmap:
    return unmap(given[0], given[1]);
  case SYS_mremap:
    return remap(given[0], given[1], given[2], given[3], given[4]);
  case SYS_mprotect:
    return protect(given[0], given[1], given[2]);
  case SYS_pkey_alloc:
    return refuseKey();
  case SYS_pkey_mprotect:
    return protectWithKey(given[0], given[1], given[2], static_cast<int>(given[3]));
  case SYS_madvise:
    return advise(given[0], given[1], static_cast<int>(given[2]));
  default:
    return platform::systemCallWith(number, given);
  }
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
