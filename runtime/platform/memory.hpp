// Pages from the operating system. Ranges are page-aligned.
#pragma once

#include <optional>

#include "base/address.hpp"
#include "base/function_ref.hpp"

namespace gleaner::platform {

inline constexpr std::size_t pageSize = 4 * kib;
inline constexpr std::size_t hugePageSize = 2 * mib;

inline Range pagesAround(Range range) { return {roundDown(range.begin, pageSize), roundUp(range.end, pageSize)}; }

// Addresses with no memory behind them, aligned to a huge page. Returns 0 on failure.
Address reserve(std::size_t size);

// Makes reserved addresses usable. Fails where the system would refuse malloc.
[[nodiscard]] bool commit(Range range);

// Zeroes that take memory only once they are written. Returns 0 on failure.
Address mapZeroes(std::size_t size);

// As reserve and mapZeroes, in a range where nothing is mapped. They fail if something is.
[[nodiscard]] bool reserveAt(Range range);
[[nodiscard]] bool mapZeroesAt(Range range);

// Sets a little aside for mapZeroes, so that collections go on when the system refuses new mappings.
void keepSpareZeroes();

// Puts fresh private pages in place of whatever is mapped there.
[[nodiscard]] bool replaceWithZeroes(Range range);

// Resizes a range from mapZeroes, which may move. Returns 0 on failure.
Address remap(Range range, std::size_t size);

void unmap(Range range);

// Gives the memory back, and leaves zeroes. Fails, with nothing changed, for pages that the program has locked.
bool discard(Range range);

// Gives a range its memory now, where the kernel can. The contents stay as they are.
void populate(Range range);

void preferHugePages(Range range);

// Joins small pages into huge ones now, where the kernel can.
void collapseToHugePages(Range range);

std::size_t physicalMemory();
std::size_t addressSpaceLimit(); // The lesser of ulimit -v and -d.

// These ask the kernel, and touch nothing that is not there.
bool isReadable(Address address);
void forEachReadablePage(Range range, FunctionRef<void(Range)> visit);
bool hasHole(Range pages);
Range mappedEndOf(Range range); // The longest part that is mapped and ends where the range does.

// What the program has taken with sbrk since the first call to this.
Range programBreak();

// The mapping that holds an address. Slow, but takes no lock.
std::optional<Range> mappingAround(Address address);

} // namespace gleaner::platform
