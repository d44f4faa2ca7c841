// How an aoti_torch_* function gives several results.
#pragma once

#include <array>
#include <memory>

#include "aoti/status.hpp"

namespace crosstorch::runtime {

// Gives the caller a new handle of each tensor that `make` returns, or none if it fails.
template <size_t Count, typename Make>
int32_t give_all(const std::array<Tensor**, Count>& results, const Make& make) {
  return guarded([&] {
    std::array<Tensor, Count> tensors = make();
    std::array<std::unique_ptr<Tensor>, Count> handles;
    for (size_t index = 0; index < Count; ++index) handles[index] = std::make_unique<Tensor>(std::move(tensors[index]));
    for (size_t index = 0; index < Count; ++index) *results[index] = handles[index].release();
  });
}

}  // namespace crosstorch::runtime
