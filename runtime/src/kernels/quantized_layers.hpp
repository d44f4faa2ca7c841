// Layers with integer weights. They take and give float32, and multiply integers.
#pragma once

#include "kernels/convolution.hpp"
#include "kernels/quantization.hpp"

namespace crosstorch::runtime {

struct QuantizedLayer {
  // integer_weights.hpp describes these two.
  const Tensor& values;
  const Tensor& scales;
  const Tensor* bias;  // Null or [outputs].
  int64_t outputs;
  InputQuantization input;
  Activation activation;
};

// Each row of the input is quantised by itself. The result is contiguous.
Tensor quantized_linear(Context& context, const Tensor& input, const QuantizedLayer& layer);

// Each image is quantised by itself. An output's weights are [rows, columns, inputs], and their number of matrices is
// the number of groups. It cannot be transposed. The result is channels-last.
Tensor quantized_convolution(Context& context, const Tensor& input, const QuantizedLayer& layer,
                             ConvolutionOptions::Pair kernel, const ConvolutionOptions& options);

// The rows of a table of [rows, columns] at these int32 or int64 indices. The result is contiguous.
Tensor quantized_embedding(Context& context, const Tensor& indices, const Tensor& values, const Tensor& scales,
                           int64_t rows, int64_t columns);

}  // namespace crosstorch::runtime
