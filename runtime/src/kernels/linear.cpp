#include "kernels/linear.hpp"

#include <algorithm>
#include <functional>
#include <optional>

#include "base/error.hpp"
#include "kernels/product.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

Tensor with_bias_for_each_row(Context& context, const Tensor& input, const Tensor& weight, const Tensor& bias,
                              const Activation& activation) {
  Tensor output = linear(context, input, weight, nullptr, {});
  const Tensor terms = contiguous(context.pool(), bias.expand(output.sizes));
  float* sums = output.floats();
  std::transform(sums, sums + output.numel(), terms.floats(), sums, std::plus<>());
  activation.apply_clamp(sums, output.numel());
  activation.apply_function(sums, output.numel());
  return output;
}

}  // namespace

Tensor linear(Context& context, const Tensor& input, const Tensor& weight, const Tensor* bias,
              const Activation& activation) {
  require(!input.sizes.empty() && weight.sizes.size() == 2, "a tensor has the wrong number of dimensions");
  const int64_t outputs = weight.sizes[0];
  const int64_t inputs = weight.sizes[1];
  require(input.sizes.back() == inputs, "the input's features do not match the weight");
  std::optional<Tensor> biases;
  if (bias != nullptr) {
    if (bias->sizes.size() > 1) return with_bias_for_each_row(context, input, weight, *bias, activation);
    bias = &biases.emplace(bias->expand({outputs}));
  }
  Shape sizes = input.sizes;
  sizes.back() = outputs;
  Tensor output = empty(context.pool(), sizes);
  if (output.numel() == 0) return output;
  if (inputs == 0) {
    fill_with_bias(context, output, bias, activation);
    return output;
  }
  const int64_t rows = output.numel() / outputs;
  const PackedFilter filter(context, weight.unsqueeze(1).unsqueeze(1).unsqueeze(0), bias, activation);
  multiply(context, padded_contiguous(context.pool(), input).view({1, rows, inputs}), filter,
           output.view({1, rows, outputs}));
  return output;
}

}  // namespace crosstorch::runtime
