// Addresses as numbers, and the arithmetic on them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace gleaner {

using Address = std::uintptr_t;

inline constexpr std::size_t wordSize = sizeof(Address);
inline constexpr std::size_t kib = std::size_t{1} << 10, mib = kib << 10, gib = mib << 10;

struct Range {
  Address begin = 0, end = 0;

  std::size_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
  bool contains(Address address) const { return begin <= address && address < end; }
  Range within(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  bool operator==(const Range&) const = default;
};

inline Address addressOf(const volatile void* pointer) { return reinterpret_cast<Address>(pointer); }
template <class T = void> T* pointerTo(Address address) { return reinterpret_cast<T*>(address); }

constexpr std::size_t divideUp(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit; }
constexpr std::size_t roundUp(std::size_t value, std::size_t unit) { return divideUp(value, unit) * unit; }
constexpr std::size_t roundDown(std::size_t value, std::size_t unit) { return value / unit * unit; }

} // namespace gleaner
