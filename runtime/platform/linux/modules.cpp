#include "platform/modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <span>
#include <string_view>

#include "base/report.hpp"

namespace gleaner::platform {
namespace {

// glibc holds the lock on its list of modules for the whole walk. `visit` returns whether to go on.
void forEachModule(FunctionRef<bool(const dl_phdr_info&)> visit) {
  using Visit = decltype(visit);
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* data) { return (*static_cast<Visit*>(data))(*module) ? 0 : 1; },
      &visit);
}

void forEachSegment(const dl_phdr_info& module, ElfW(Word) type, ElfW(Word) flags, FunctionRef<void(Range)> visit) {
  for (const ElfW(Phdr) & segment : std::span(module.dlpi_phdr, module.dlpi_phnum))
    if (const Address begin = module.dlpi_addr + segment.p_vaddr;
        segment.p_type == type && (segment.p_flags & flags) == flags)
      visit({begin, begin + segment.p_memsz});
}

} // namespace

void withModulesLocked(FunctionRef<void()> body) {
  forEachModule([&](const dl_phdr_info&) {
    body();
    return false;
  });
}

void forEachGlobalRange(FunctionRef<void(Range)> visit) {
  forEachModule([&](const dl_phdr_info& module) {
    // Virtual tables and the like: sealed after relocation, so they never point into the heap.
    Range sealed;
    forEachSegment(module, PT_GNU_RELRO, 0, [&](Range range) { sealed = range; });
    forEachSegment(module, PT_LOAD, PF_R | PF_W, [&](Range range) {
      if (sealed.contains(range.begin)) range.begin = sealed.end;
      if (!range.empty()) visit(range);
    });
    return true;
  });
}

Range standardLibraryCode() {
  // libc++ may be loaded beside the libstdc++ that the runtime itself needs. The program's choice comes first.
  Range code;
  forEachModule([&](const dl_phdr_info& module) {
    const std::string_view path = module.dlpi_name;
    const std::string_view file = path.substr(path.rfind('/') + 1);
    if (file.starts_with("libstdc++.so") || file.starts_with("libc++.so"))
      forEachSegment(module, PT_LOAD, PF_X, [&](Range range) { code = range; });
    return code.empty();
  });
  return code;
}

void* hiddenSymbol(const char* name) {
  void* symbol = dlsym(RTLD_NEXT, name);
  if (!symbol) fatal("cannot find the C library's %s: Gleaner needs glibc, linked dynamically", name);
  return symbol;
}

} // namespace gleaner::platform
