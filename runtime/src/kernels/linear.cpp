#include "kernels/linear.hpp"

#include <optional>

#include "base/error.hpp"
#include "kernels/product.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {

Tensor linear(Context& context, const Tensor& input, const Tensor& weight, const Tensor* bias,
              const Activation& activation) {
  require(!input.sizes.empty() && weight.sizes.size() == 2, "a tensor has the wrong number of dimensions");
  const int64_t outputs = weight.sizes[0];
  const int64_t inputs = weight.sizes[1];
  require(input.sizes.back() == inputs, "the input's features do not match the weight");
  std::optional<Tensor> biases;
  if (bias != nullptr) {
    require(bias->sizes.empty() || bias->sizes.back() == bias->numel(), "a bias for each row is not supported",
            Cause::kUnsupported);
    biases =
        Tensor{
            bias->storage, bias->type, {bias->numel()}, {bias->sizes.empty() ? 0 : bias->strides.back()}, bias->offset}
            .expand({outputs});
    bias = &*biases;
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
