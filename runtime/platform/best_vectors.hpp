// Runs a loop with the widest vectors that the processor has.
#pragma once

#include "platform/x86_64/medium_vectors.hpp"
#include "platform/x86_64/wide_vectors.hpp"

namespace gleaner::platform {

// Calls body(vectors) with the best kind. Only what is inlined into `body`, and that itself, is compiled for them.
template <class Body> [[gnu::always_inline]] inline auto withVectors(Body body) {
  if (vectorsInUse == VectorKind::wide) return withWideVectors(body);
  return vectorsInUse == VectorKind::medium ? withMediumVectors(body) : body(NarrowVectors());
}

} // namespace gleaner::platform
