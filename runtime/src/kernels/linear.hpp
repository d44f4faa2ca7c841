// Linear layers.
#pragma once

#include "kernels/activation.hpp"
#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// torch.nn.functional.linear and then the activation. The bias may be null. The result is contiguous.
Tensor linear(Context& context, const Tensor& input, const Tensor& weight, const Tensor* bias,
              const Activation& activation);

}  // namespace crosstorch::runtime
