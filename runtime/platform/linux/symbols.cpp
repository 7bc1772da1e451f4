// The format is in elf(5). dladdr would not do: it knows only the symbols that a module exports.
#include "platform/symbols.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "platform/cpu.hpp"

namespace gleaner::platform {
namespace {

// Leaves `items` empty unless the file has them all.
template <class T> void read(long file, std::size_t offset, std::size_t bytes, PageVector<T>& items) {
  if (bytes > gib) return;
  items.resize(bytes / sizeof(T));
  const auto wanted = static_cast<long>(items.bytes().size());
  if (systemCall(SYS_pread64, file, items.begin(), wanted, offset) != wanted) items.clear();
}

} // namespace

void Symbols::load() {
  const auto visit = [](dl_phdr_info* module, std::size_t, void* self) {
    static_cast<Symbols*>(self)->addModule(*module);
    return 0;
  };
  dl_iterate_phdr(visit, this);
  for (PageVector<Symbol>* symbols : {&variables_, &modules_})
    std::ranges::sort(*symbols, {}, [](const Symbol& symbol) { return symbol.range.begin; });
}

void Symbols::release() {
  variables_.release();
  modules_.release();
  names_.release();
}

void Symbols::addModule(const dl_phdr_info& module) {
  const bool isExecutable = !*module.dlpi_name;
  const std::string_view path = isExecutable ? program_invocation_name : module.dlpi_name;
  for (const ElfW(Phdr) & segment : std::span(module.dlpi_phdr, module.dlpi_phnum))
    if (const Address begin = module.dlpi_addr + segment.p_vaddr; segment.p_type == PT_LOAD)
      add(modules_, {begin, begin + segment.p_memsz}, path.substr(path.rfind('/') + 1));

  const long file =
      systemCall(SYS_openat, AT_FDCWD, isExecutable ? "/proc/thread-self/exe" : module.dlpi_name, O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  addVariables(file, module.dlpi_addr);
  systemCall(SYS_close, file);
}

void Symbols::addVariables(long file, Address bias) {
  Scratch<PageVector<ElfW(Ehdr)>> header;
  Scratch<PageVector<ElfW(Shdr)>> sections;
  read(file, 0, sizeof(ElfW(Ehdr)), header);
  if (!header.empty()) read(file, header[0].e_shoff, header[0].e_shnum * sizeof(ElfW(Shdr)), sections);

  // A stripped file has only the second.
  const ElfW(Shdr)* table = std::ranges::find(sections, SHT_SYMTAB, &ElfW(Shdr)::sh_type);
  if (table == sections.end()) table = std::ranges::find(sections, SHT_DYNSYM, &ElfW(Shdr)::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) return;

  Scratch<PageVector<ElfW(Sym)>> symbols;
  Scratch<PageVector<char>> names;
  read(file, table->sh_offset, table->sh_size, symbols);
  read(file, sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size, names);
  names.push('\0');
  for (const ElfW(Sym) & symbol : symbols)
    if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size >= wordSize && symbol.st_name < names.size() &&
        symbol.st_shndx < sections.size() && sections[symbol.st_shndx].sh_flags & SHF_WRITE)
      add(variables_, {bias + symbol.st_value, bias + symbol.st_value + symbol.st_size}, &names[symbol.st_name]);
}

void Symbols::add(PageVector<Symbol>& symbols, Range range, std::string_view name) {
  symbols.push({range, names_.size()});
  names_.append(name);
  names_.push('\0');
}

std::string_view Symbols::find(const PageVector<Symbol>& symbols, Address address) const {
  const Symbol* after =
      std::ranges::partition_point(symbols, [&](const Symbol& symbol) { return symbol.range.begin <= address; });
  return after != symbols.begin() && after[-1].range.contains(address) ? &names_[after[-1].name] : "";
}

} // namespace gleaner::platform
