// The names of the loaded modules' variables, read from their files. It does not allocate.
#pragma once

#include <link.h>

#include <string_view>

#include "platform/page_vector.hpp"

namespace gleaner::platform {

class Symbols {
public:
  // Takes the loader's lock, so it is not for a pause.
  void load();
  void release();

  // These are empty where nothing is known. A variable's name is as the linker has it.
  std::string_view variableAt(Address address) const { return find(variables_, address); }
  std::string_view moduleAt(Address address) const { return find(modules_, address); }

private:
  struct Symbol {
    Range range;
    std::size_t name; // Where it begins in `names_`.
  };

  void addModule(const dl_phdr_info& module);
  void addVariables(long file, Address bias);
  void add(PageVector<Symbol>& symbols, Range range, std::string_view name);
  std::string_view find(const PageVector<Symbol>& symbols, Address address) const;

  PageVector<Symbol> variables_, modules_; // By address.
  PageVector<char> names_;
};

} // namespace gleaner::platform
