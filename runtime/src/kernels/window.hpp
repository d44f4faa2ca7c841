// Where a convolution's taps read, and the kernels that slide them over an image.
#pragma once

#include <array>

#include "kernels/activation.hpp"
#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// Along one axis, output J takes tap T from the input at start + J * stride + T * dilation. Outside the input it is 0.
struct WindowAxis {
  int64_t start;
  int64_t stride;
  int64_t dilation;  // It may be negative.

  int64_t position(int64_t output, int64_t tap) const { return start + output * stride + tap * dilation; }
};

struct Window {
  const Tensor& input;   // A padded and contiguous [batch, height, width, channels].
  const Tensor& filter;  // [groups, outputs, rows, columns, inputs], with elements.
  const Tensor* bias;    // Null or [groups * outputs].
  const Activation& activation;
  std::array<WindowAxis, 2> axes;
  const Tensor& output;  // [batch, height, width, channels], with elements and a last stride of 1.
};

void convolve_dense(Context& context, const Window& window);
// For a filter with one input and one output in each group.
void convolve_depthwise(Context& context, const Window& window);

}  // namespace crosstorch::runtime
