// A convolution in which each channel has a filter of its own. XNNPACK's kernels for it take at most 25 taps, and some
// of them lose a NaN.
#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "kernels/product.hpp"
#include "kernels/window.hpp"

namespace crosstorch::runtime {
namespace {

constexpr int kVectorsPerPanel = 4;
constexpr PanelShape kDepthwisePanel = {kVectorsPerPanel * kLanes, 1};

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
  const Floats lowest = Floats{} + clamp.lowest;
  const Floats highest = Floats{} + clamp.highest;
  for (int index = 0; index < Count; ++index) {
    const Floats raised = lowest > sums[index] ? lowest : sums[index];
    store(output + index * kLanes, highest < raised ? highest : raised);
  }
}

class DepthwiseRows {
 public:
  DepthwiseRows(const Window& window, const PackedFilter& filter)
      : window_(window), filter_(filter), input_(window.input.floats()), panels_(filter.panels(0, 0)) {}

  // Computes the pixels of one output row from `first` to before `end`.
  void compute(int64_t image, int64_t y, int64_t first, int64_t end) {
    const Shape& in = window_.input.sizes;
    const Tensor& output = window_.output;
    const auto [vertical, horizontal] = window_.axes;
    float* row = output.floats() + image * output.strides[0] + y * output.strides[1];
    const int64_t line = (image * in[1] + vertical.position(y, 0)) * in[2];
    bool was_inside = false;
    for (int64_t x = first; x < end; ++x) {
      const int64_t one_end = horizontal.position(x, 0);
      const int64_t other_end = horizontal.position(x, window_.filter.sizes[3] - 1);
      const bool is_inside = std::min(one_end, other_end) >= 0 && std::max(one_end, other_end) < in[2];
      if (!is_inside || !was_inside) list_taps(y, x);
      was_inside = is_inside;
      compute_pixel((line + one_end) * in[3], row + x * output.strides[2]);
    }
    filter_.finish(0, 0, in[3], row + first * output.strides[2], end - first, output.strides[2]);
  }

 private:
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
  const float* panels_;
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
  context.threads.run(tasks, [&](int64_t task) {
    DepthwiseRows rows(window, filter);
    const int64_t end = pixels * (task + 1) / tasks;
    for (int64_t pixel = pixels * task / tasks; pixel < end;) {
      const int64_t line = pixel / out[2];
      const int64_t x = pixel % out[2];
      const int64_t count = std::min(out[2] - x, end - pixel);
      rows.compute(line / out[1], line % out[1], x, x + count);
      pixel += count;
    }
  });
}

}  // namespace crosstorch::runtime
