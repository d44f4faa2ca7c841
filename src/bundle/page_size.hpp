// Tells whether a bundle loads on a kernel with large memory pages.
#pragma once

#include <cstdint>

#include "os/pack.hpp"

namespace crosstorch {

// A sentence that names the binaries which do not load with pages of this size. Empty if all of them do.
std::string page_size_problem(const ArchiveEntries& entries, std::uint64_t page_size);

}  // namespace crosstorch
