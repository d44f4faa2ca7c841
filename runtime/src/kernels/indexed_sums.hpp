// The gradient of reading through an index. Inductor would use atomic additions, whose order changes from run to run.
#pragma once

#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// `values` is [batch, count, channels], and `index` is int64 with the same sizes or with one channel. The result is a
// contiguous [batch, size, channels] of zeros, with values[b, i, c] added at [b, index[b, i, c], c].
Tensor indexed_sums(Context& context, const Tensor& values, const Tensor& index, int64_t size);

}  // namespace crosstorch::runtime
