// Convolutions in one or two dimensions.
#pragma once

#include <array>

#include "kernels/activation.hpp"
#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// Each pair is for the height and the width. A convolution in one dimension uses the second.
struct ConvolutionOptions {
  using Pair = std::array<int64_t, 2>;

  Pair stride;
  Pair padding;
  Pair dilation;
  bool is_transposed;
  Pair output_padding;
  int64_t groups;
};

// torch.convolution, plus the addend, and then the activation. The bias may be null. The result is channels-last.
// The addend is null, or has the result's sizes; the convolution then has one group and two dimensions, and is not
// transposed.
Tensor convolution(Context& context, const Tensor& input, const Tensor& weight, const Tensor* bias,
                   ConvolutionOptions options, const Activation& activation, const Tensor* addend = nullptr);

}  // namespace crosstorch::runtime
