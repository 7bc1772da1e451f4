// What the tool finds in a translation unit, with nothing of Clang in it.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gleaner/abi/flows.hpp"

namespace gleaner::layout {

struct Location {
  std::string file;
  unsigned line = 0;

  auto operator<=>(const Location&) const = default;
};

enum class Kind : std::uint8_t { number, pointer, conservative };

struct Verdict {
  Kind kind = Kind::number;
  std::string reason;
  Location cause; // The line that has a number scanned.

  bool operator==(const Verdict&) const = default;
};

// A scalar or an array of scalars. In an array of structures, it is that of the first.
struct Field {
  std::string name, type;
  std::uint64_t offset = 0, size = 0;
  // The descriptor decides. These only explain, for when it leaves the field out or names it as ambiguous.
  std::string whySkipped, whyAmbiguous;
  Verdict verdict;
};

struct AllocatedType {
  std::string name, descriptor;
  std::uint64_t size = 0;
  std::vector<Field> fields;
  std::map<abi::Key, std::string> whyWidened; // For each key in the descriptor.
  std::set<Location> sites;
};

struct Unit {
  std::vector<AllocatedType> types;
  std::vector<abi::Flow> flows;
  std::vector<Location> origins; // Of each flow.
  Location ownOperatorNew;
};

} // namespace gleaner::layout
