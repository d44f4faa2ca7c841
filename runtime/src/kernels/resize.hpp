// Antialiased interpolation along one dimension, for float32, float64 and uint8.
#pragma once

#include <string_view>

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

struct ResizeOptions {
  int64_t size;
  std::string_view filter;  // "linear", "cubic", "lanczos", "area" or "enlarged area".
  bool aligns_corners;
  double factor;  // By how much the dimension grows. Unless it is positive, it follows from the sizes.
};

// Resizes the middle dimension of [outer, length, inner]. The result is contiguous.
Tensor resize_antialiased(BufferPool* pool, const Tensor& input, const ResizeOptions& options);

}  // namespace crosstorch::runtime
