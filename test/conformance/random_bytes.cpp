// Dropped buffers of compressed or encrypted data do not keep each other, in a program that aligns and tags pointers.
// RUN: %gxx %s -o %t && %t && env GLEANER_TRACKING=0 %t
// RUN: %gxx -DREMOVES_TAGS %s -o %t && not %t 2>&1 | grep -q 'failed: gc::stats'
#include <array>
#include <gleaner/gc.hpp>
#include <vector>

#include "case.h"

constexpr size_t frameSize = 8 << 20;

struct Frame {
  std::vector<unsigned char> bytes = std::vector<unsigned char>(frameSize);
};

OPAQUE static Frame* receive() {
  static uint64_t state = 1;
  auto* frame = new Frame;
  for (size_t at = 0; at < frameSize; at += sizeof state) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    memcpy(&frame->bytes[at], &state, sizeof state);
  }
  return frame;
}

OPAQUE static void* align(void* place, [[maybe_unused]] uintptr_t size) {
#ifdef REMOVES_TAGS
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(place) & 0xffff'ffff'fff0);
#else
  void* const same = place;
  new (static_cast<void*>(&place)) void*(same);
  const uintptr_t tagged = ((reinterpret_cast<uintptr_t>(place) + size - 1) & ~(size - 1)) | 1;
  return reinterpret_cast<void*>(tagged & ~uintptr_t{1});
#endif
}

int main() {
  std::array<Frame*, 8> latest{};
  for (size_t index = 0; index < 50; ++index) {
    latest[index % latest.size()] = receive();
    escape(align(latest[0]->bytes.data(), index % 2 ? 16 : 64));
  }
  gc::collect();
  CHECK(gc::stats().live_bytes < 2 * latest.size() * frameSize);
  escape(latest.data());
}
