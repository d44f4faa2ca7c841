// The discrete Fourier transform, in a time of n log n for every length.
#pragma once

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// Transforms each row of [..., length, 2], whose last dimension holds the real and the imaginary part. Neither
// direction is scaled. The result is contiguous.
Tensor fourier_transform(BufferPool* pool, const Tensor& input, bool is_inverse);

}  // namespace crosstorch::runtime
