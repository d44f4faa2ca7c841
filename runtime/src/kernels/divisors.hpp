// torch.gcd.
#pragma once

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// Takes two int64 tensors of the same sizes. The result is contiguous.
Tensor greatest_common_divisor(BufferPool* pool, const Tensor& left, const Tensor& right);

}  // namespace crosstorch::runtime
