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

// torch.convolution and then the activation. The bias may be null. The result is channels-last.
Tensor convolution(Context& context, const Tensor& input, const Tensor& weight, const Tensor* bias,
                   ConvolutionOptions options, const Activation& activation);

}  // namespace crosstorch::runtime
