// Convolutions, against torch.convolution.
#include "aoti/backend.hpp"
#include "aoti/operators.hpp"
#include "check.hpp"
#include "finish.hpp"
#include "kernels/winograd.hpp"

namespace {

struct Layer {
  int64_t groups;
  int64_t inputs;
  int64_t outputs;
  Sizes kernel;
  int64_t margin;  // How much larger than the smallest possible input one may be.
  int64_t largest_step = 2;
  int32_t transposed = 0;
  bool has_special_weights = false;
};

// The options and the input's size along each axis.
struct Geometry {
  Geometry(Side& side, const Layer& layer) {
    for (const int64_t taps : layer.kernel) {
      stride.push_back(side.between(1, layer.largest_step));
      dilation.push_back(side.either() ? 1 : side.between(1, layer.largest_step));
      padding.push_back(side.between(0, side.between(0, 3) == 0 ? taps + 1 : taps / 2));
      extra.push_back(layer.transposed * side.between(0, std::max(stride.back(), dilation.back()) - 1));
      const int64_t reach = (taps - 1) * dilation.back() + 1 - 2 * padding.back();
      int64_t least = std::max<int64_t>(1, layer.transposed != 0 ? 1 : reach);
      while (layer.transposed != 0 && (least - 1) * stride.back() + reach + extra.back() < 1) ++least;
      smallest.push_back(least);
    }
  }

  Sizes stride, dilation, padding, extra, smallest;
};

Handle widened(Side& side, Handle tensor) {
  Handle wide = side.empty(side.sizes(tensor), aoti_torch_dtype_float64());
  CALL(side, aoti_torch_copy_, wide, tensor, 0);
  return wide;
}

// The bias may be null.
Handle torch_convolution(Side& side, Handle input, Handle weight, Handle bias, const Layer& layer, const Geometry& at) {
  const int64_t axes = std::ssize(layer.kernel);
  // In float64, libtorch uses its plain kernels. oneDNN's refuse some of these sizes, and crash on others.
  if (bias != nullptr) bias = widened(side, bias);
  Handle result = nullptr;
  CALL_TORCH(aoti_torch_cpu_convolution, widened(side, input), widened(side, weight), bias == nullptr ? nullptr : &bias,
             at.stride.data(), axes, at.padding.data(), axes, at.dilation.data(), axes, layer.transposed,
             at.extra.data(), axes, layer.groups, &result);
  return side.expanded(side.keep(result), side.sizes(result));
}

// Runs one weight several times, with other sizes, biases and options, so that wrongly reused panels would show.
void convolve(Side& side, const Layer& layer) {
  Sizes sizes = layer.transposed != 0 ? Sizes{layer.groups * layer.inputs, layer.outputs}
                                      : Sizes{layer.groups * layer.outputs, layer.inputs};
  sizes.insert(sizes.end(), layer.kernel.begin(), layer.kernel.end());
  const bool changes = side.between(0, 3) == 0;
  Handle weight = changes ? side.tensor(sizes) : side.weight(sizes);
  if (layer.has_special_weights) side.with_special_values(weight);
  const int64_t axes = std::ssize(layer.kernel);
  for (int use = 0; use < 3; ++use) {
    const Geometry at(side, layer);
    const Finish finish(side);
    Handle bias = side.operand({layer.groups * layer.outputs});
    Handle* optional_bias = side.either() ? &bias : nullptr;
    if (changes) CALL(side, aoti_torch_copy_, weight, side.tensor(side.sizes(weight)), 0);
    sizes = {side.between(0, 9) == 0 ? 0 : side.between(1, 2), layer.groups * layer.inputs};
    for (const int64_t least : at.smallest) sizes.push_back(least + side.between(0, side.either() ? 1 : layer.margin));
    Handle input = side.with_special_values(side.operand(sizes));
    Handle result = nullptr;
    if (side.is_runtime) {
      CALL(side, aoti_torch_cpu_fused_convolution, input, weight, optional_bias, at.stride.data(), axes,
           at.padding.data(), axes, at.dilation.data(), axes, layer.transposed, at.extra.data(), axes, layer.groups,
           finish.lowest, finish.highest, finish.activation, &result);
      side.keep(result);
    } else {
      result = torch_convolution(side, input, weight, optional_bias == nullptr ? nullptr : bias, layer, at);
    }
    finish.apply(side, result);
    side.record(result);
  }
}

Sizes any_kernel(Side& side, int64_t most) {
  return side.between(0, 3) == 0 ? Sizes{side.between(1, most)} : side.pair(1, most);
}

void convolutions(Side& side) {
  convolve(side, {side.between(1, 3), side.between(0, 9), side.between(1, 9), any_kernel(side, 4), 6, 3});
}

void pointwise_convolutions(Side& side) {
  convolve(side, {side.between(1, 3), side.between(1, 9), side.between(1, 40), {1, 1}, 6, 1});
}

// With strides of up to 5, many outputs are smaller than the stride, and many phases have no tap.
void transposed_convolutions(Side& side) {
  convolve(side, {side.between(1, 3), side.between(1, 3), side.between(1, 3), any_kernel(side, 5), 7, 5, 1});
}

void depthwise_convolutions(Side& side) {
  convolve(side, {side.between(2, 45), 1, 1, any_kernel(side, 7), 4, 2, side.between(0, 3) == 0 ? 1 : 0});
}

// The weights are packed in several slices, or the threads share the pixels.
void large_convolutions(Side& side) {
  convolve(side, {1, 520, side.between(33, 100), {1, 2}, 1, 2, side.either() ? 1 : 0});
  convolve(side, {side.between(1, 2), 8, 20, {3, 3}, 24, 2, side.either() ? 1 : 0});
  convolve(side, {40, 1, 1, {3, 3}, 24, 1});
}

// These have kernels that compute several pixels at once.
void common_depthwise_convolutions(Side& side) {
  convolve(side, {8 * side.between(1, 5), 1, 1, {side.between(1, 7), 2 * side.between(1, 3) + 1}, 13, 2});
}

// Winograd's method serves most of these. The inputs take one or two rounds, and the outputs end in part of a panel.
void winograd_convolutions(Side& side) {
  const int32_t transposed = side.between(0, 3) == 0 ? 1 : 0;
  convolve(
      side,
      {1, side.between(16, side.either() ? 24 : 70), side.between(14, 35), {3, 3}, 12, 1, transposed, transposed == 0});
}

void convolve_and_add(Side& side, const Layer& layer, const Sizes& image,
                      const std::function<void(Handle)>& change_input) {
  const Geometry at(side, layer);
  const Finish finish(side);
  Handle weight = side.weight({layer.outputs, layer.inputs, layer.kernel[0], layer.kernel[1]});
  Handle bias = side.operand({layer.outputs});
  Handle input = side.operand({image[0], layer.inputs, at.smallest[0] + image[1], at.smallest[1] + image[2]});
  change_input(input);
  Sizes sizes = {image[0], layer.outputs};
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t reach = (layer.kernel[axis] - 1) * at.dilation[axis] + 1 - 2 * at.padding[axis];
    sizes.push_back((side.sizes(input)[2 + axis] - reach) / at.stride[axis] + 1);
  }
  Handle addend = side.with_special_values(side.operand(sizes));
  Handle result = nullptr;
  if (side.is_runtime) {
    CALL(side, aoti_torch_cpu_residual_convolution, input, weight, &bias, at.stride.data(), 2, at.padding.data(), 2,
         at.dilation.data(), 2, addend, finish.lowest, finish.highest, finish.activation, &result);
    side.keep(result);
  } else {
    result = torch_convolution(side, input, weight, bias, layer, at);
    const auto* term = static_cast<const float*>(side.data(side.expanded(addend, sizes)));
    side.for_each(result, [&](float& value) { value += *term++; });
  }
  finish.apply(side, result);
  side.record(result);
}

void residual_convolutions(Side& side) {
  const Sizes kernel = side.either() ? Sizes{1, 1} : side.pair(1, 3);
  const Layer layer = {1, side.between(1, 24), side.between(1, 70), kernel, 0, side.between(1, 2)};
  convolve_and_add(side, layer, {side.between(1, 2), side.between(0, 4), side.between(0, 4)},
                   [&](Handle input) { side.with_special_values(input); });
}

// There are enough tiles for several blocks, of which the threads take some whole and share the others.
void large_winograd_convolutions(Side& side) {
  convolve_and_add(side, {1, 16, 17, {3, 3}, 0, 1}, {2, side.between(40, 44), side.between(30, 44)}, [](Handle) {});
}

// The rounding error of the large value must not reach the outputs that do not depend on it.
void winograd_with_an_outlier(Side& side) {
  convolve_and_add(side, {1, 16, 16, {3, 3}, 0, 1}, {1, 11, 11}, [&](Handle input) {
    int64_t place = side.between(0, 2000);
    const float outlier = side.either() ? 1e7F : 1e30F;
    const auto others = static_cast<float>(side.between(0, 1));
    side.for_each(input, [&](float& value) { value = place-- == 0 ? outlier : value * others; });
  });
}

void winograd_is_chosen() {
  namespace runtime = crosstorch::runtime;
  runtime::Context context(2);
  const runtime::Tensor input = runtime::empty(nullptr, {1, 14, 14, 32});
  const runtime::Tensor output = runtime::empty(nullptr, input.sizes);
  const runtime::Tensor weight = runtime::empty(nullptr, {1, 32, 3, 3, 32});
  const runtime::Activation none;
  const auto is_chosen = [&](float last_input, float last_weight) {
    *std::prev(std::fill_n(input.floats(), input.numel(), 1.0F)) = last_input;
    *std::prev(std::fill_n(weight.floats(), weight.numel(), 1.0F)) = last_weight;
    const runtime::Window window = {input, weight, nullptr, none, {{{-1, 1, 1}, {-1, 1, 1}}}, output};
    return runtime::try_winograd(context, window, runtime::PackedFilter(context, weight, nullptr, none));
  };
  EXPECT(is_chosen(500, 1) && std::abs(output.floats()[0] - 4 * 32) < 1e-3);
  EXPECT(!is_chosen(5000, 1) && !is_chosen(NAN, 1) && !is_chosen(-INFINITY, 1) && !is_chosen(1, INFINITY));
}

}  // namespace

void test_convolution() {
  compare("convolutions", 80, convolutions, kTolerance);
  compare("pointwise convolutions", 20, pointwise_convolutions, kTolerance);
  compare("transposed convolutions", 120, transposed_convolutions, kTolerance);
  compare("depthwise convolutions", 30, depthwise_convolutions, kTolerance);
  compare("large convolutions", 4, large_convolutions, kTolerance);
  compare("common depthwise convolutions", 20, common_depthwise_convolutions, kTolerance);
  compare("residual convolutions", 40, residual_convolutions, kTolerance);
  // The sums have a magnitude of up to 30, and the tolerance is a share of 1 for one that is near 0.
  compare("Winograd convolutions", 12, winograd_convolutions, 5 * kTolerance);
  compare("large Winograd convolutions", 1, large_winograd_convolutions, 5 * kTolerance);
  compare("Winograd's method with an outlier", 6, winograd_with_an_outlier, 5 * kTolerance);
  check("Winograd's method is chosen for ordinary values only", winograd_is_chosen);
}
