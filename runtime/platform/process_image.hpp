// What the process has mapped from files. These take no lock and do not allocate.
#pragma once

#include "base/address.hpp"

namespace gleaner::platform {

// The addresses of the dynamic loader's own module.
Range loaderModule();

// The resident part of its code and of other files, or 0 if the system does not say.
std::size_t residentFileBytes();

} // namespace gleaner::platform
