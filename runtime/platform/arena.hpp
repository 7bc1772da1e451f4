#pragma once

#include <cstddef>

#include "platform/memory.hpp"

namespace gleaner::platform {

// Memory for the runtime's own records, which is never freed and never scanned. The caller provides the locking.
class Arena {
public:
  // Returns zeroes, or null.
  void* allocate(std::size_t size) {
    size = roundUp(size, alignof(std::max_align_t));
    if (size > rest_.size()) {
      const std::size_t bytes = roundUp(size, pieceSize);
      const Address piece = mapZeroes(bytes);
      if (!piece) return nullptr;
      rest_ = {piece, piece + bytes};
    }
    rest_.begin += size;
    return pointerTo(rest_.begin - size);
  }

private:
  static constexpr std::size_t pieceSize = 256 * kib;

  Range rest_;
};

} // namespace gleaner::platform
