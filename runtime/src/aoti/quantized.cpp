#include "aoti/quantized.hpp"

#include "aoti/status.hpp"
#include "base/error.hpp"
#include "kernels/quantized_layers.hpp"

namespace crosstorch::runtime {
namespace {

Context& required_context() {
  require(current_context() != nullptr, "an operator was called outside Executor::run", Cause::kBadArgument);
  return *current_context();
}

QuantizedLayer quantized_layer(const Tensor* weight, const Tensor* scales, Tensor* const* bias, int64_t outputs,
                               int32_t is_precise, double input_low, double input_high, double lowest, double highest,
                               const char* activation) {
  require(input_low <= 0 && input_high >= 0, "the range of a quantised input must include 0");
  return {*weight,
          *scales,
          bias == nullptr ? nullptr : *bias,
          outputs,
          {is_precise != 0, static_cast<float>(input_low), static_cast<float>(input_high)},
          {{static_cast<float>(lowest), static_cast<float>(highest)}, activation}};
}

}  // namespace

extern "C" {

int32_t aoti_torch_cpu_quantized_linear(Tensor* input, Tensor* weight, Tensor* scales, Tensor** bias, int64_t outputs,
                                        int32_t is_precise, double input_low, double input_high, double lowest,
                                        double highest, const char* activation, Tensor** result) {
  return give_new(result, [&] {
    return quantized_linear(
        required_context(), *input,
        quantized_layer(weight, scales, bias, outputs, is_precise, input_low, input_high, lowest, highest, activation));
  });
}

int32_t aoti_torch_cpu_quantized_convolution(Tensor* input, Tensor* weight, Tensor* scales, Tensor** bias,
                                             int64_t outputs, const int64_t* window, int64_t window_count,
                                             int64_t groups, int32_t is_precise, double input_low, double input_high,
                                             double lowest, double highest, const char* activation, Tensor** result) {
  return give_new(result, [&] {
    require(window_count == 8, "a window has a size, a stride, a padding and a dilation for two dimensions");
    const ConvolutionOptions options{.stride = {window[2], window[3]},
                                     .padding = {window[4], window[5]},
                                     .dilation = {window[6], window[7]},
                                     .groups = groups};
    return quantized_convolution(
        required_context(), *input,
        quantized_layer(weight, scales, bias, outputs, is_precise, input_low, input_high, lowest, highest, activation),
        {window[0], window[1]}, options);
  });
}

int32_t aoti_torch_cpu_quantized_embedding(Tensor* indices, Tensor* weight, Tensor* scales, int64_t rows,
                                           int64_t columns, Tensor** result) {
  return give_new(result,
                  [&] { return quantized_embedding(required_context(), *indices, *weight, *scales, rows, columns); });
}

}  // extern "C"
}  // namespace crosstorch::runtime
