// A convolution in which each channel has a filter of its own. XNNPACK's kernels for it take at most 25 taps, and some
// of them lose a NaN.
#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "kernels/depthwise_kernels.hpp"
#include "kernels/product.hpp"
#include "kernels/window.hpp"

namespace crosstorch::runtime {
namespace {

// Offsets in elements: from the pixel under the first tap, and from the start of a panel.
struct Tap {
  ptrdiff_t input;
  ptrdiff_t weight;
};

// Computes `Count` vectors of channels. `origin` is where the first tap reads them, which may be outside the input.
template <int Count>
[[gnu::always_inline]] inline void add_taps(std::span<const Tap> taps, const float* input, int64_t origin,
                                            const float* weights, Clamp clamp, float* output) {
  std::array<Floats, Count> sums;
  for (int index = 0; index < Count; ++index) sums[index] = load(weights + index * kLanes);
  for (const Tap& tap : taps) {
    const float* values = input + (origin + tap.input);
    const float* factors = weights + tap.weight;
    for (int index = 0; index < Count; ++index) {
      sums[index] += load(values + index * kLanes) * load(factors + index * kLanes);
    }
  }
  for (int index = 0; index < Count; ++index) {
    store(output + index * kLanes, at_most(at_least(sums[index], splat(clamp.lowest)), splat(clamp.highest)));
  }
}

class DepthwiseRows {
 public:
  DepthwiseRows(const Window& window, const PackedFilter& filter, const float* zero)
      : window_(window),
        filter_(filter),
        input_(window.input.floats()),
        zero_(zero),
        panels_(filter.panels(0, 0)),
        group_kernel_(group_kernel_for(window)) {}

  // Computes the pixels of one output row from `first` to before `end`.
  void compute(int64_t image, int64_t y, int64_t first, int64_t end) {
    const Tensor& output = window_.output;
    float* row = output.floats() + image * output.strides[0] + y * output.strides[1];
    if (group_kernel_ != nullptr && end - first >= kGroupPixels) {
      compute_groups(image, y, first, end, row);
    } else {
      compute_pixels(image, y, first, end, row);
    }
    filter_.finish(0, 0, filter_.outputs(), row + first * output.strides[2], end - first, output.strides[2]);
  }

 private:
  void compute_groups(int64_t image, int64_t y, int64_t first, int64_t end, float* output) const {
    const Shape& in = window_.input.sizes;
    const auto [vertical, horizontal] = window_.axes;
    const int64_t columns = window_.filter.sizes[3];
    const int64_t span = (kGroupPixels - 1) * horizontal.stride + columns;
    std::array<const float*, kMostRowsOfTaps> lines;
    std::array<const float*, kMostRowsOfTaps * kWidestGroup> inputs;
    PixelGroup group = {inputs.data(),
                        0,
                        panels_,
                        0,
                        filter_.panel_floats(),
                        in[3],
                        filter_.clamp(),
                        nullptr,
                        window_.output.strides[2]};
    for (int64_t row = 0; row < window_.filter.sizes[2]; ++row) {
      const int64_t from_y = vertical.position(y, row);
      if (from_y < 0 || from_y >= in[1]) continue;
      if (group.rows == 0) group.first_tap = row * columns;
      lines[group.rows++] = input_ + (image * in[1] + from_y) * in[2] * in[3];
    }
    const uint64_t width = in[2];
    for (int64_t next = first; next < end; next += kGroupPixels) {
      // The last group may compute some pixels again.
      const int64_t x = std::min(next, end - kGroupPixels);
      for (int64_t row = 0; row < group.rows; ++row) {
#pragma clang loop unroll(disable) vectorize(disable)
        for (int64_t place = 0; place < span; ++place) {
          const uint64_t from_x = horizontal.position(x, 0) + place;
          inputs[row * span + place] = from_x < width ? lines[row] + from_x * group.channels : zero_;
        }
      }
      group.output = output + x * group.output_stride;
      group_kernel_(group);
    }
  }

  void compute_pixels(int64_t image, int64_t y, int64_t first, int64_t end, float* output) {
    const Shape& in = window_.input.sizes;
    const auto [vertical, horizontal] = window_.axes;
    const int64_t line = (image * in[1] + vertical.position(y, 0)) * in[2];
    bool was_inside = false;
    for (int64_t x = first; x < end; ++x) {
      const int64_t one_end = horizontal.position(x, 0);
      const int64_t other_end = horizontal.position(x, window_.filter.sizes[3] - 1);
      const bool is_inside = std::min(one_end, other_end) >= 0 && std::max(one_end, other_end) < in[2];
      if (!is_inside || !was_inside) list_taps(y, x);
      was_inside = is_inside;
      compute_pixel((line + one_end) * in[3], output + x * window_.output.strides[2]);
    }
  }

  // Lists the taps that are inside the input.
  void list_taps(int64_t y, int64_t x) {
    const Shape& in = window_.input.sizes;
    const auto [vertical, horizontal] = window_.axes;
    const int64_t columns = window_.filter.sizes[3];
    taps_.clear();
    for (int64_t row = 0; row < window_.filter.sizes[2]; ++row) {
      if (vertical.position(y, row) < 0 || vertical.position(y, row) >= in[1]) continue;
      for (int64_t column = 0; column < columns; ++column) {
        if (horizontal.position(x, column) < 0 || horizontal.position(x, column) >= in[2]) continue;
        const int64_t pixel = row * vertical.dilation * in[2] + column * horizontal.dilation;
        taps_.push_back({static_cast<ptrdiff_t>(pixel * in[3]),
                         static_cast<ptrdiff_t>((1 + row * columns + column) * kDepthwisePanel.width)});
      }
    }
  }

  void compute_pixel(int64_t origin, float* output) const {
    const int64_t channels = filter_.outputs();
    const int64_t panel_floats = (1 + filter_.taps()) * kDepthwisePanel.width;
    const Clamp clamp = filter_.clamp();
    const std::span<const Tap> taps = taps_;
    const float* weights = panels_;
    int64_t channel = 0;
    for (; channel + kDepthwisePanel.width <= channels; channel += kDepthwisePanel.width, weights += panel_floats) {
      add_taps<kVectorsPerPanel>(taps, input_, origin + channel, weights, clamp, output + channel);
    }
    for (; channel + kLanes <= channels; channel += kLanes, weights += kLanes) {
      add_taps<1>(taps, input_, origin + channel, weights, clamp, output + channel);
    }
    if (channel == channels) return;
    std::array<float, kLanes> last;
    add_taps<1>(taps, input_, origin + channel, weights, clamp, last.data());
    std::copy_n(last.begin(), channels - channel, output + channel);
  }

  const Window& window_;
  const PackedFilter& filter_;
  const float* input_;
  const float* zero_;
  const float* panels_;
  GroupKernel group_kernel_;
  std::vector<Tap> taps_;
};

}  // namespace

void convolve_depthwise(Context& context, const Window& window) {
  const PackedFilter filter(context, window.filter.permute({1, 0, 2, 3, 4}), window.bias, window.activation,
                            kDepthwisePanel);
  const Shape& out = window.output.sizes;
  const int64_t pixels = out[0] * out[1] * out[2];
  // Each multiplication needs two loads here, so it takes about four times as long as in a product.
  const int64_t tasks =
      task_count(context, 4 * static_cast<double>(window.output.numel()) * static_cast<double>(filter.taps()));
  const Tensor zero = empty(context.pool(), {out[3]});
  std::fill_n(zero.floats(), out[3], 0.0F);
  // A task has whole rows if there are enough of those.
  const int64_t unit = out[0] * out[1] >= tasks ? out[2] : 1;
  const EvenSplit units(pixels / unit, tasks);
  context.threads.run(tasks, [&](int64_t task) {
    DepthwiseRows rows(window, filter, zero.floats());
    const int64_t end = units.start(task + 1) * unit;
    for (int64_t pixel = units.start(task) * unit; pixel < end;) {
      const int64_t line = pixel / out[2];
      const int64_t x = pixel % out[2];
      const int64_t count = std::min(out[2] - x, end - pixel);
      rows.compute(line / out[1], line % out[1], x, x + count);
      pixel += count;
    }
  });
}

}  // namespace crosstorch::runtime
