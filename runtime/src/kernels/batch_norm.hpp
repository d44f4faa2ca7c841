// Batch norm and its gradients, with the clamp of a ReLU after it. The channels are dimension 1 of each tensor, and are
// the last in the memory of each result. No result depends on the number of threads.
#pragma once

#include "kernels/microkernels.hpp"
#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// The first `examples` of a batch of `size` count for the statistics. The others only fill it up.
struct BatchShare {
  int64_t examples = 1;
  int64_t size = 1;
};

struct Normalization {
  const Tensor& input;
  const Tensor& statistics;  // [2, channels]: the means, and then the variances.
  const Tensor& weight;
  const Tensor& bias;
  double epsilon;
  Clamp clamp;
};

// The variances are those without Bessel's correction.
Tensor batch_statistics(Context& context, const Tensor& input, BatchShare share);
Tensor normalize_channels(Context& context, const Normalization& layer);
// [2, channels]: the gradients of the bias, and then those of the weight.
Tensor normalization_sums(Context& context, const Normalization& layer, const Tensor& gradient);
// The gradient of the input. `sums` is the result of normalization_sums, or null if the statistics are constants.
Tensor normalization_gradient(Context& context, const Normalization& layer, const Tensor& gradient, const Tensor* sums,
                              BatchShare share);

}  // namespace crosstorch::runtime
