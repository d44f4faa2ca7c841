// Running sums, products and extremes along the last dimension.
#pragma once

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// The result is contiguous. Floating-point totals are kept in float64, as libtorch keeps them.
Tensor scan_rows(BufferPool* pool, const Tensor& input, bool is_product);

// torch.logcumsumexp, for float32 and float64.
Tensor log_sum_exp_rows(BufferPool* pool, const Tensor& input);

// The indices of torch.cummax or torch.cummin. NaN is more extreme than any number, and the last of equals counts.
Tensor running_extreme_rows(BufferPool* pool, const Tensor& input, bool is_maximum);

}  // namespace crosstorch::runtime
