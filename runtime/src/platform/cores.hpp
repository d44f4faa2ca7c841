// How many threads the process can keep busy.
#pragma once

#include <optional>
#include <string>

namespace crosstorch::runtime {

// The lowest CPU quota of the process's control groups and their parents, in cores and rounded up. It reads version 1
// and version 2, from the /proc and /sys under `root`.
std::optional<int> cpu_quota(const std::string& root = "");

// The number of cores in the calling thread's affinity mask, or the quota if that is lower.
int usable_cores(const std::string& root = "");

}  // namespace crosstorch::runtime
