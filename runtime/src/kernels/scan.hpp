// Running sums and products along the last dimension.
#pragma once

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// The result is contiguous. Floating-point totals are kept in float64, as libtorch keeps them.
Tensor scan_rows(BufferPool* pool, const Tensor& input, bool is_product);

}  // namespace crosstorch::runtime
