// Whether an image suits a method that mixes the rounding errors of neighbouring pixels.
#pragma once

#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// Whether, in each image, no pixel is more than 1024 times as large as another. A pixel's size is the largest magnitude
// among its channels, or 1 if all are zero, since the outputs there have the size of the bias.
// The input is a contiguous [batch, height, width, channels], with at least a vector of channels.
bool has_narrow_range(Context& context, const Tensor& input);

}  // namespace crosstorch::runtime
