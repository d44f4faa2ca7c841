#include <algorithm>
#include <vector>

#include "kernels/filter_gradient.hpp"
#include "kernels/vector.hpp"

namespace crosstorch::runtime {
namespace {

// The pixels of one row that a tap pairs up. The steps are in elements.
struct PixelPairs {
  const float* gradient;
  const float* input;
  int64_t gradient_step;
  int64_t input_step;
  int64_t count;
};

template <int Count>
[[gnu::always_inline]] inline void add_pair_products(PixelPairs pairs, int64_t channel, float* totals) {
  std::array<Floats, Count> sums{};
  for (int64_t pixel = 0; pixel < pairs.count; ++pixel) {
    const float* slopes = pairs.gradient + pixel * pairs.gradient_step + channel;
    const float* values = pairs.input + pixel * pairs.input_step + channel;
    for (int index = 0; index < Count; ++index)
      sums[index] += load(slopes + index * kLanes) * load(values + index * kLanes);
  }
  totals += channel;
  for (int index = 0; index < Count; ++index)
    store(totals + index * kLanes, load(totals + index * kLanes) + sums[index]);
}

// `totals` has a row of whole vectors for each tap.
void add_gradient_row(const FilterGradientJob& job, int64_t image, int64_t y, float* totals) {
  constexpr int kVectorsAtOnce = 4;
  const Shape& in = job.input.sizes;
  const Shape& out = job.gradient.sizes;
  const auto [vertical, horizontal] = job.axes;
  const int64_t channels = in[3];
  for (int64_t tap = 0; tap < job.kernel[0] * job.kernel[1]; ++tap, totals += round_up(channels, kLanes)) {
    const int64_t from_y = vertical.position(y, tap / job.kernel[1]);
    const int64_t start = horizontal.position(0, tap % job.kernel[1]);
    const int64_t first = divide_up(std::max<int64_t>(-start, 0), horizontal.stride);
    const int64_t end = std::min(out[2], divide_up(std::max<int64_t>(in[2] - start, 0), horizontal.stride));
    if (from_y < 0 || from_y >= in[1] || first >= end) continue;
    const PixelPairs pairs = {
        job.gradient.floats() + ((image * out[1] + y) * out[2] + first) * channels,
        job.input.floats() + ((image * in[1] + from_y) * in[2] + start + first * horizontal.stride) * channels,
        channels, horizontal.stride * channels, end - first};
    int64_t channel = 0;
    for (; channel + kVectorsAtOnce * kLanes <= channels; channel += kVectorsAtOnce * kLanes) {
      add_pair_products<kVectorsAtOnce>(pairs, channel, totals);
    }
    for (; channel < channels; channel += kLanes) add_pair_products<1>(pairs, channel, totals);
  }
}

}  // namespace

void depthwise_filter_gradient(Context& context, const FilterGradientJob& job, const Tensor& result) {
  constexpr int64_t kMostParts = 8;
  constexpr int64_t kSmallestPart = 16 * 1024;
  const Shape& out = job.gradient.sizes;
  const int64_t taps = job.kernel[0] * job.kernel[1];
  const int64_t width = round_up(out[3], kLanes);
  const int64_t lines = out[0] * out[1];
  const int64_t parts = std::clamp<int64_t>(job.gradient.numel() / kSmallestPart, 1, kMostParts);
  std::vector<float> totals(parts * taps * width);
  context.threads.run(parts, [&](int64_t part) {
    for (int64_t line = lines * part / parts; line < lines * (part + 1) / parts; ++line) {
      add_gradient_row(job, line / out[1], line % out[1], &totals[part * taps * width]);
    }
  });
  float* sums = result.floats();
  for (int64_t row = 0; row < parts * taps; ++row) {
    for (int64_t channel = 0, tap = row % taps; channel < out[3]; ++channel)
      sums[channel * taps + tap] += totals[row * width + channel];
  }
}

}  // namespace crosstorch::runtime
