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
  // Null, or values that are added before the activation. With them, the filter has one group and the output is
  // contiguous, like them.
  const float* addend = nullptr;
};

// Counts through the pixels of [batch, height, width, channels], or through squares of them whose side is `step`.
struct OutputPixel {
  OutputPixel(const Shape& sizes, int64_t index, int64_t side = 1) : step(side) {
    const int64_t across = divide_up(sizes[2], step);
    const int64_t down = divide_up(sizes[1], step);
    image = index / across / down;
    y = index / across % down * step;
    x = index % across * step;
  }

  void advance(const Shape& sizes) {
    x += step;
    if (x < sizes[2]) return;
    x = 0;
    y += step;
    if (y < sizes[1]) return;
    y = 0;
    ++image;
  }

  int64_t step;
  int64_t image;
  int64_t y;
  int64_t x;
};

void convolve_dense(Context& context, const Window& window);
// For a filter with one input and one output in each group.
void convolve_depthwise(Context& context, const Window& window);

}  // namespace crosstorch::runtime
