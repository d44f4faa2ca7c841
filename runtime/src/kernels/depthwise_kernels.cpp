#include "kernels/depthwise_kernels.hpp"

#include <array>

namespace crosstorch::runtime {
namespace {

template <int Columns, int Stride, int Count>
[[gnu::always_inline]] inline void compute_channels(const PixelGroup& group, int64_t channel) {
  constexpr int kSpan = (kGroupPixels - 1) * Stride + Columns;
  static_assert(kSpan <= kWidestGroup);
  constexpr uint64_t kWidth = kDepthwisePanel.width;
  const float* weights = group.panels + channel / kWidth * group.panel_floats + channel % kWidth;
  std::array<Floats, size_t{kGroupPixels} * Count> sums;
#pragma unroll
  for (int index = 0; index < kGroupPixels * Count; ++index) sums[index] = load(weights + index % Count * kLanes);
  weights += (1 + group.first_tap) * kWidth;
  const float* const* inputs = group.inputs;
#pragma nounroll
  for (int64_t row = 0; row < group.rows; ++row, inputs += kSpan, weights += Columns * kWidth) {
#pragma unroll
    for (int place = 0; place < kSpan; ++place) {
#pragma unroll
      for (int index = 0; index < kGroupPixels * Count; ++index) {
        const int column = place - index / Count * Stride;
        const int64_t lane = index % Count * kLanes;
        if (column < 0 || column >= Columns) continue;
        sums[index] += load(inputs[place] + channel + lane) * load(weights + column * kWidth + lane);
      }
    }
  }
#pragma unroll
  for (int index = 0; index < kGroupPixels * Count; ++index) {
    store(group.output + index / Count * group.output_stride + channel + index % Count * kLanes,
          at_most(at_least(sums[index], splat(group.clamp.lowest)), splat(group.clamp.highest)));
  }
}

template <int Columns, int Stride>
void compute_group(const PixelGroup& given) {
  const PixelGroup group = given;  // The compiler knows that the outputs do not overlap this copy.
  int64_t channel = 0;
  for (; channel + 2 * kLanes <= group.channels; channel += 2 * kLanes)
    compute_channels<Columns, Stride, 2>(group, channel);
  if (channel < group.channels) compute_channels<Columns, Stride, 1>(group, channel);
}

}  // namespace

GroupKernel group_kernel_for(const Window& window) {
  const Shape& filter = window.filter.sizes;
  const WindowAxis& along = window.axes[1];
  if (along.dilation != 1 || along.stride > 2 || filter[0] % kLanes != 0 || filter[2] > kMostRowsOfTaps) return nullptr;
  if (filter[3] == 3) return along.stride == 1 ? compute_group<3, 1> : compute_group<3, 2>;
  if (filter[3] == 5) return along.stride == 1 ? compute_group<5, 1> : compute_group<5, 2>;
  return filter[3] == 7 && along.stride == 1 ? compute_group<7, 1> : nullptr;
}

}  // namespace crosstorch::runtime
