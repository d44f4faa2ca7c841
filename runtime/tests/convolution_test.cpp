// Convolutions, against torch.convolution.
#include "aoti/operators.hpp"
#include "check.hpp"
#include "finish.hpp"

namespace {

struct Layer {
  int64_t groups;
  int64_t inputs;
  int64_t outputs;
  Sizes kernel;
  int64_t margin;  // How much larger than the smallest possible input one may be.
  int64_t largest_step = 2;
  int32_t transposed = 0;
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

// Runs one weight several times, with other sizes, biases and options, so that wrongly reused panels would show.
void convolve(Side& side, const Layer& layer) {
  Sizes sizes = layer.transposed != 0 ? Sizes{layer.groups * layer.inputs, layer.outputs}
                                      : Sizes{layer.groups * layer.outputs, layer.inputs};
  sizes.insert(sizes.end(), layer.kernel.begin(), layer.kernel.end());
  const bool changes = side.between(0, 3) == 0;
  Handle weight = changes ? side.tensor(sizes) : side.weight(sizes);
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
    } else {
      // In float64, libtorch uses its plain kernels. oneDNN's refuse some of these sizes, and crash on others.
      const auto widened = [&](Handle tensor) {
        Handle wide = side.empty(side.sizes(tensor), aoti_torch_dtype_float64());
        CALL(side, aoti_torch_copy_, wide, tensor, 0);
        return wide;
      };
      bias = widened(bias);
      CALL_TORCH(aoti_torch_cpu_convolution, widened(input), widened(weight), optional_bias, at.stride.data(), axes,
                 at.padding.data(), axes, at.dilation.data(), axes, layer.transposed, at.extra.data(), axes,
                 layer.groups, &result);
    }
    result = side.expanded(side.keep(result), side.sizes(result));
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

}  // namespace

void test_convolution() {
  compare("convolutions", 80, convolutions, kTolerance);
  compare("pointwise convolutions", 20, pointwise_convolutions, kTolerance);
  compare("transposed convolutions", 120, transposed_convolutions, kTolerance);
  compare("depthwise convolutions", 30, depthwise_convolutions, kTolerance);
  compare("large convolutions", 4, large_convolutions, kTolerance);
}
