// The types of the sites in code compiled with the plugin.
#pragma once

#include "api/runtime.hpp"

namespace gleaner::api {

// Returns null if memory runs out.
heap::Type* registerSite(abi::Site& site);

inline heap::Type* knownTypeOf(const abi::Site& site) {
  return static_cast<heap::Type*>(site.type.load(std::memory_order_acquire));
}

inline heap::Type* typeFor(abi::Site& site) {
  heap::Type* type = knownTypeOf(site);
  return type ? type : registerSite(site);
}

} // namespace gleaner::api
