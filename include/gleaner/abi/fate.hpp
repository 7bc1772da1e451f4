// What following the flows (flows.hpp) finds out about each place.
#pragma once

#include <algorithm>
#include <cstdint>

#include "descriptor.hpp"

namespace gleaner::abi {

struct Fate {
  // What may later be done with the value. A step is an operation that it takes another to undo, as a shift is.
  enum Bit : std::uint32_t {
    kept = 1 << 0,          // It is read as a pointer as it stands, so its place must be scanned.
    direct = 1 << 1,        // It is converted to a pointer without being stored first,
    stored = 1 << 2,        // or after that,
    storedInField = 1 << 3, // and not in an array.
    // One step comes before the conversion, so an earlier one would make a pair.
    shiftedDirect = 1 << 4,
    shifted = 1 << 5,
    shiftedAfterStore = 1 << 6,
    // The same for a step that also tags numbers, as an interpreter's small integers are.
    scaled = 1 << 7,
    scaledAfterStore = 1 << 8,
    // It is added to a base.
    offset = 1 << 9,
    offsetAfterStore = 1 << 10,
    hidden = 1 << 11, // It may be mangled and restored.
    suspect =
        1 << 12, // The same, unless it is also kept as it stands, which shows a word that is a pointer or a number.
    certain = 1 << 13,  // Merely aligning an address would not do that.
    doubtful = 1 << 14, // The conversion is only presumed, so there is no warning.
    // It leads to a conversion by any route. On the way is a step, a variable is added, or it is subtracted.
    reaches = 1 << 15,
    stepped = 1 << 16,
    adjusted = 1 << 17,
    negated = 1 << 18,
    reworked = 1 << 19, // As it stands, it takes the first of two steps that no check sees.
  };

  // Where the value may come from.
  enum Source : std::uint8_t {
    computed = 1 << 0,         // Arithmetic, so that it need not be an address.
    pointsToPointers = 1 << 1, // The address of a pointer, or of an object that holds one.
    compiled = 1 << 2,         // A function that the plugin compiled.
  };

  static constexpr Key manyViews = 1;

  std::uint32_t bits : 24 = 0, sources : 8 = 0;
  Key view = 0; // The type with pointers as which the memory that it points to is used, if there is one.

  bool has(unsigned any) const { return (bits & any) != 0; }
  bool isFrom(Source source) const { return (sources & source) != 0; }
  bool isPointerOrNumber() const { return has(kept) && isFrom(computed); }
  bool isHidden() const { return has(hidden | reworked) || (has(suspect) && !has(kept)); }
  bool isSurelyHidden() const { return isHidden() && has(certain) && !has(doubtful); }
  bool operator==(const Fate&) const = default;

  Fate operator|(Fate other) const {
    const bool conflicts = view && other.view && view != other.view;
    return {static_cast<std::uint32_t>(bits | other.bits), static_cast<std::uint32_t>(sources | other.sources),
            conflicts ? manyViews : std::max(view, other.view)};
  }
};

} // namespace gleaner::abi
