// The file that the build links in with embedded.cpp.in: a model's weights, or a TorchScript archive.
#pragma once

#include <cstddef>
#include <span>

extern "C" [[gnu::visibility("hidden")]] const std::byte crosstorch_embedded_start[];
extern "C" [[gnu::visibility("hidden")]] const std::byte crosstorch_embedded_end[];

namespace crosstorch::runtime {

inline std::span<const std::byte> embedded_file() {
  return {&crosstorch_embedded_start[0], &crosstorch_embedded_end[0]};
}

}  // namespace crosstorch::runtime
