// The gradient of a convolution's weight. The result does not depend on the number of threads.
#pragma once

#include <array>

#include "kernels/window.hpp"

namespace crosstorch::runtime {

// Both tensors are padded and contiguous [batch, height, width, channels].
struct FilterGradientJob {
  const Tensor& gradient;  // Of the convolution's result.
  const Tensor& input;
  std::array<int64_t, 2> kernel;
  std::array<WindowAxis, 2> axes;
  int64_t groups;
};

// The tensors are [batch, channels, height, width]. The result is channels-last.
Tensor filter_gradient(Context& context, const Tensor& gradient, const Tensor& input, std::array<int64_t, 2> kernel,
                       std::array<WindowAxis, 2> axes, int64_t groups);

// For groups of one channel. The result is a contiguous [channels, rows, columns, 1].
void depthwise_filter_gradient(Context& context, const FilterGradientJob& job, const Tensor& result);

}  // namespace crosstorch::runtime
