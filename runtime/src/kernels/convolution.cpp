#include "kernels/convolution.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/error.hpp"
#include "kernels/packed_filter.hpp"
#include "kernels/vector.hpp"
#include "kernels/window.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

// A view of torch's weight as [groups, outputs, rows, columns, inputs].
Tensor filter_of(const Tensor& weight, const ConvolutionOptions& options) {
  require(options.groups > 0 && weight.sizes[0] % options.groups == 0, "the groups do not divide the channels");
  return weight.split(0, options.groups).permute(options.is_transposed ? Shape{0, 2, 3, 4, 1} : Shape{0, 1, 3, 4, 2});
}

int64_t output_size(const ConvolutionOptions& options, int axis, int64_t input, int64_t taps) {
  const int64_t stride = options.stride[axis];
  require(stride > 0 && options.dilation[axis] > 0 && options.padding[axis] >= 0 && options.output_padding[axis] >= 0,
          "a stride, padding or dilation is out of range");
  const int64_t reach = (taps - 1) * options.dilation[axis] + 1 - 2 * options.padding[axis];
  if (options.is_transposed) return (input - 1) * stride + reach + options.output_padding[axis];
  require(input >= reach, "the input of a convolution is smaller than its kernel");
  return (input - reach) / stride + 1;
}

void convolve_window(Context& context, const Window& window) {
  const Shape& filter = window.filter.sizes;
  if (window.filter.numel() == 0) {
    fill_with_bias(context, window.output, window.bias, window.activation);
  } else if (filter[0] > 1 && filter[1] == 1 && filter[4] == 1) {
    convolve_depthwise(context, window);
  } else {
    convolve_dense(context, window);
  }
}

// In a transposed convolution, the outputs at `phase`, phase + stride and so on all use the same taps. They are an
// ordinary convolution with those taps and a stride of 1. This narrows the filter and the output to them.
WindowAxis select_phase(const ConvolutionOptions& options, int axis, int64_t phase, Tensor& filter, Tensor& output) {
  const int64_t stride = options.stride[axis];
  const int64_t dilation = options.dilation[axis];
  const int64_t taps = filter.sizes[2 + axis];
  const int64_t position = phase + options.padding[axis];
  int64_t first = 0;
  while (first < taps && (position - first * dilation) % stride != 0) ++first;
  const int64_t step = stride / std::gcd(stride, dilation);
  filter = filter.slice(2 + axis, first, divide_up(taps - first, step), step);
  output = output.slice(1 + axis, phase, divide_up(output.sizes[1 + axis] - phase, stride), stride);
  return {(position - first * dilation) / stride, 1, -(step * dilation / stride)};
}

Tensor convolution_2d(Context& context, const Tensor& input, const Tensor& weight, const Tensor* bias,
                      const ConvolutionOptions& options, const Activation& activation, const Tensor* addend) {
  const Tensor filter = filter_of(weight, options);
  const int64_t channels = options.groups * filter.sizes[1];
  require(input.sizes[1] == options.groups * filter.sizes[4], "the input's channels do not match the weight");
  require(bias == nullptr || bias->sizes == Shape{channels}, "the bias does not match the weight");
  // In torch, an input without channels gives an output without channels.
  const Tensor output = empty(
      context.pool(), {input.sizes[0], output_size(options, 0, input.sizes[2], filter.sizes[2]),
                       output_size(options, 1, input.sizes[3], filter.sizes[3]), input.sizes[1] == 0 ? 0 : channels});
  Tensor result = output.permute({0, 3, 1, 2});
  if (output.numel() == 0) return result;
  const Tensor pixels = padded_contiguous(context.pool(), input.permute({0, 2, 3, 1}));
  if (!options.is_transposed) {
    const WindowAxis vertical = {-options.padding[0], options.stride[0], options.dilation[0]};
    const WindowAxis horizontal = {-options.padding[1], options.stride[1], options.dilation[1]};
    std::optional<Tensor> terms;
    if (addend != nullptr) terms = contiguous(context.pool(), addend->expand(result.sizes).permute({0, 2, 3, 1}));
    convolve_window(
        context, {pixels, filter, bias, activation, {vertical, horizontal}, output, terms ? terms->floats() : nullptr});
    return result;
  }
  for (int64_t y = 0; y < std::min(options.stride[0], output.sizes[1]); ++y) {
    for (int64_t x = 0; x < std::min(options.stride[1], output.sizes[2]); ++x) {
      Tensor taps = filter;
      Tensor part = output;
      const WindowAxis vertical = select_phase(options, 0, y, taps, part);
      const WindowAxis horizontal = select_phase(options, 1, x, taps, part);
      convolve_window(context, {pixels, taps, bias, activation, {vertical, horizontal}, part});
    }
  }
  return result;
}

}  // namespace

Tensor convolution(Context& context, const Tensor& input, const Tensor& weight, const Tensor* bias,
                   ConvolutionOptions options, const Activation& activation, const Tensor* addend) {
  const size_t rank = input.sizes.size();
  require((rank == 3 || rank == 4) && weight.sizes.size() == rank,
          "only convolutions in one or two dimensions are supported", Cause::kUnsupported);
  require(addend == nullptr || (rank == 4 && options.groups == 1 && !options.is_transposed && weight.numel() > 0),
          "this convolution takes no addend", Cause::kUnsupported);
  if (rank == 4) return convolution_2d(context, input, weight, bias, options, activation, addend);
  options.stride[0] = options.dilation[0] = 1;
  options.padding[0] = options.output_padding[0] = 0;
  Tensor result = convolution_2d(context, input.unsqueeze(2), weight.unsqueeze(2), bias, options, activation, nullptr);
  result.sizes.erase(result.sizes.begin() + 2);
  result.strides.erase(result.strides.begin() + 2);
  return result;
}

}  // namespace crosstorch::runtime
