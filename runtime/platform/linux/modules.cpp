#include "platform/modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <span>
#include <string_view>

#include "base/report.hpp"
#include "platform/memory.hpp"

namespace gleaner::platform {
namespace {

struct Module {
  Address bias;
  std::span<const ElfW(Phdr)> segments;

  void forEachSegment(ElfW(Word) type, ElfW(Word) flags, FunctionRef<void(Range)> visit) const {
    for (const ElfW(Phdr) & segment : segments)
      if (segment.p_type == type && (segment.p_flags & flags) == flags)
        visit({bias + segment.p_vaddr, bias + segment.p_vaddr + segment.p_memsz});
  }
};

constinit Module executable{};
constinit Range libraryCode;

// Takes no lock, and is safe in a signal handler. It knows a library from before its constructors run.
std::optional<dl_find_object> moduleAt(const void* address) {
  dl_find_object found; // NOLINT(bugprone-*): filled below.
  if (_dl_find_object(const_cast<void*>(address), &found) != 0) return {};
  return found;
}

// A library's first segment begins with its ELF header.
Module describe(const link_map& library, bool mayBeUnmapped) {
  const auto found = moduleAt(library.l_ld);
  if (!found || (mayBeUnmapped && !isReadable(addressOf(found->dlfo_map_start)))) return {};
  const auto& header = *static_cast<const ElfW(Ehdr)*>(found->dlfo_map_start);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0)
    return {library.l_addr, {pointerTo<const ElfW(Phdr)>(addressOf(&header) + header.e_phoff), header.e_phnum}};
  if (!mayBeUnmapped) fatal("cannot find the globals of %s: its ELF header is not loaded", library.l_name);
  return {};
}

} // namespace

void inspectModules() {
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void*) {
        const Module module{info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}};
        if (executable.segments.empty()) executable = module;
        // libc++ may be loaded beside the libstdc++ that the runtime itself needs. The program's choice comes first.
        const std::string_view path = info->dlpi_name;
        const std::string_view file = path.substr(path.rfind('/') + 1);
        if (file.starts_with("libstdc++.so") || file.starts_with("libc++.so"))
          module.forEachSegment(PT_LOAD, PF_X, [](Range range) { libraryCode = range; });
        return libraryCode.empty() ? 0 : 1;
      },
      nullptr);
}

// This reads the list that the loader keeps for debuggers, as dl_iterate_phdr would wait for a lock that a stopped
// thread may hold. dlclose unmaps a library before it unlinks it, and says RT_DELETE meanwhile (glibc's dl-close.c).
void forEachGlobalRange(FunctionRef<void(Range)> visit) {
  const bool isUnloading = _r_debug.r_state == r_debug::RT_DELETE;
  for (const link_map* each = _r_debug.r_map; each; each = each->l_next) {
    const Module module = each == _r_debug.r_map ? executable : describe(*each, isUnloading);
    // Virtual tables and the like: sealed after relocation, so they never point into the heap.
    Range sealed;
    module.forEachSegment(PT_GNU_RELRO, 0, [&](Range range) { sealed = range; });
    module.forEachSegment(PT_LOAD, PF_R | PF_W, [&](Range range) {
      if (sealed.contains(range.begin)) range.begin = sealed.end;
      if (!range.empty()) isUnloading ? forEachReadablePage(range, visit) : visit(range);
    });
  }
}

bool isInModule(Address address) { return moduleAt(pointerTo(address)).has_value(); }

bool areInOneModule(Address first, Address second) {
  const auto found = moduleAt(pointerTo(first));
  return found && Range{addressOf(found->dlfo_map_start), addressOf(found->dlfo_map_end)}.contains(second);
}

Range standardLibraryCode() { return libraryCode; }

void keepLoaded(const void* code) {
  static constinit std::atomic<const link_map*> lastKept = nullptr;
  const auto found = moduleAt(code);
  if (!found || found->dlfo_link_map == _r_debug.r_map || found->dlfo_link_map == lastKept) return;
  dlopen(found->dlfo_link_map->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  lastKept = found->dlfo_link_map;
}

// The linker defines these.
[[gnu::weak, gnu::visibility("hidden")]] extern HiddenFunction firstHidden asm("__start_gleaner_hidden"), endOfHidden
    asm("__stop_gleaner_hidden");

void findHiddenFunctions() {
  for (HiddenFunction& function : std::span(&firstHidden, &endOfHidden))
    function.address = dlsym(RTLD_NEXT, function.name);
}

void* hiddenSymbol(const char* name) {
  void* symbol = dlsym(RTLD_NEXT, name);
  if (!symbol) fatal("cannot find the C library's %s: Gleaner needs glibc, linked dynamically", name);
  return symbol;
}

} // namespace gleaner::platform
