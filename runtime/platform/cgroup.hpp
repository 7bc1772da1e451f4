// The memory limit of the process's control group.
#pragma once

#include <cstddef>
#include <optional>

namespace gleaner::platform {

// The least limit of the group and those above it, under version 1 or 2. `root` is put before each path, for tests.
std::optional<std::size_t> cgroupMemoryLimit(const char* root = "");

} // namespace gleaner::platform
