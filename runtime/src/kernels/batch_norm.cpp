#include "kernels/batch_norm.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/error.hpp"
#include "kernels/vector.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

// A tensor as rows of channels. A vector may be read at any channel, also past the end of a row.
struct ChannelRows {
  ChannelRows(Context& context, const Tensor& tensor) : channels(tensor.sizes.at(1)), order(tensor.sizes.size()) {
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    dense = padded_contiguous(context.pool(), tensor.permute(order));
    data = dense.floats();
    count = channels == 0 ? 0 : dense.numel() / channels;
  }

  // A tensor with the sizes of the original one, and this layout.
  Tensor new_result(Context& context) const {
    Shape back = order;
    for (size_t dim = 0; dim < order.size(); ++dim) back[order[dim]] = static_cast<int64_t>(dim);
    return empty(context.pool(), dense.sizes).permute(back);
  }

  int64_t count_in(BatchShare share) const { return count / share.size * share.examples; }

  int64_t channels;
  Shape order;
  Tensor dense;
  const float* data;
  int64_t count;
};

// Whole vectors can be read from it.
std::vector<float> channel_array(int64_t channels) { return std::vector<float>(round_up(channels, kLanes)); }

float element_at(const Tensor& tensor, int64_t row, int64_t channel) {
  return tensor.floats()[row * tensor.strides.front() + channel * tensor.strides.back()];
}

struct ChannelFactors {
  explicit ChannelFactors(const Normalization& layer)
      : mean(channel_array(layer.input.sizes[1])), inverse_deviation(mean), scale(mean), bias(mean) {
    const Shape sizes = {layer.input.sizes[1]};
    require(layer.statistics.sizes == Shape{2, sizes[0]} && layer.weight.sizes == sizes && layer.bias.sizes == sizes,
            "the channels of a batch norm do not match");
    for (int64_t channel = 0; channel < sizes[0]; ++channel) {
      mean[channel] = element_at(layer.statistics, 0, channel);
      inverse_deviation[channel] =
          static_cast<float>(1 / std::sqrt(element_at(layer.statistics, 1, channel) + layer.epsilon));
      scale[channel] = inverse_deviation[channel] * element_at(layer.weight, 0, channel);
      bias[channel] = element_at(layer.bias, 0, channel);
    }
  }

  std::vector<float> mean;
  std::vector<float> inverse_deviation;
  std::vector<float> scale;
  std::vector<float> bias;
};

// The layer on one vector of channels. It is copied into each loop, so that its fields stay in registers.
struct ChannelMap {
  ChannelMap(const ChannelFactors& factors, Clamp clamp)
      : mean(factors.mean.data()),
        scale(factors.scale.data()),
        bias(factors.bias.data()),
        lowest(clamp.lowest - Floats{}),
        highest(clamp.highest - Floats{}) {}

  Floats centered(const float* row, int64_t channel) const { return load(row + channel) - load(mean + channel); }
  Floats unclamped(Floats centered, int64_t channel) const {
    return centered * load(scale + channel) + load(bias + channel);
  }
  Floats clamped(Floats value) const {
    const Floats raised = lowest > value ? lowest : value;
    return highest < raised ? highest : raised;
  }
  Floats passed(Floats gradient, Floats centered, int64_t channel) const {
    const Floats value = unclamped(centered, channel);
    return ((value <= lowest) | (value >= highest)) ? Floats{} : gradient;
  }

  const float* mean;
  const float* scale;
  const float* bias;
  Floats lowest;
  Floats highest;
};

int64_t part_count(int64_t rows, int64_t channels) {
  constexpr int64_t kMostParts = 16;
  constexpr int64_t kSmallestPart = 32 * 1024;
  return std::clamp<int64_t>(rows * channels / kSmallestPart, 1, kMostParts);
}

// Sets each vector of the output to compute(offset of the row, channel).
template <typename Compute>
void fill_rows(Context& context, float* output, int64_t rows, int64_t channels, const Compute& compute) {
  const int64_t parts = part_count(rows, channels);
  context.threads.run(parts, [&](int64_t part) {
    const Compute local = compute;
    const int64_t width = channels;
    float* const values = output;
    for (int64_t row = rows * part / parts * width, end = rows * (part + 1) / parts * width; row < end; row += width) {
      int64_t channel = 0;
      for (; channel + kLanes <= width; channel += kLanes) store(values + row + channel, local(row, channel));
      if (channel == width) continue;
      const Floats last = local(row, channel);
      std::memcpy(values + row + channel, &last, (width - channel) * sizeof(float));
    }
  });
}

struct ChannelTotals {
  double first = 0;
  double second = 0;
};

// Sums two terms for each channel over the rows. Only a block of rows is summed in float32.
// `terms(row, block, channel, first, second)` adds to two vectors, where `row` and `block` are offsets of rows.
// `widen(block, rows, channel, first, second)` gives what a block adds to the totals.
template <typename Terms, typename Widen>
std::vector<ChannelTotals> sum_rows(Context& context, int64_t rows, int64_t channels, const Terms& terms,
                                    const Widen& widen) {
  constexpr int64_t kBlockRows = 128;
  const int64_t parts = part_count(rows, channels);
  std::vector<ChannelTotals> totals(parts * channels);
  context.threads.run(parts, [&](int64_t part) {
    const Terms local = terms;
    const int64_t width = channels;
    std::vector<float> sums = channel_array(2 * round_up(width, kLanes));
    float* const firsts = sums.data();
    float* const seconds = firsts + round_up(width, kLanes);
    for (int64_t start = rows * part / parts, end = rows * (part + 1) / parts; start < end; start += kBlockRows) {
      const int64_t count = std::min(kBlockRows, end - start);
      std::fill(sums.begin(), sums.end(), 0.0F);
      for (int64_t row = start * width; row < (start + count) * width; row += width) {
        for (int64_t channel = 0; channel < width; channel += kLanes) {
          Floats first = load(firsts + channel);
          Floats second = load(seconds + channel);
          local(row, start * width, channel, first, second);
          store(firsts + channel, first);
          store(seconds + channel, second);
        }
      }
      for (int64_t channel = 0; channel < width; ++channel) {
        const ChannelTotals block =
            widen(start * width, static_cast<double>(count), channel, firsts[channel], seconds[channel]);
        totals[part * width + channel].first += block.first;
        totals[part * width + channel].second += block.second;
      }
    }
  });
  for (int64_t index = channels; index < parts * channels; ++index) {
    totals[index % channels].first += totals[index].first;
    totals[index % channels].second += totals[index].second;
  }
  return totals;
}

}  // namespace

// Each block's first row is subtracted from its rows, so that the squares do not cancel if the mean is large.
Tensor batch_statistics(Context& context, const Tensor& input, BatchShare share) {
  const ChannelRows rows(context, input);
  const float* data = rows.data;
  const auto terms = [data](int64_t row, int64_t block, int64_t channel, Floats& sum, Floats& squares) {
    const Floats distance = load(data + row + channel) - load(data + block + channel);
    sum += distance;
    squares += distance * distance;
  };
  const auto widen = [data](int64_t block, double count, int64_t channel, double sum, double squares) {
    const double shift = static_cast<double>(data[block + channel]) - data[channel];
    return ChannelTotals{sum + count * shift, squares + shift * (2 * sum + count * shift)};
  };
  const auto totals = sum_rows(context, rows.count_in(share), rows.channels, terms, widen);
  const auto count = static_cast<double>(rows.count_in(share));
  Tensor result = empty(context.pool(), {2, rows.channels});
  for (int64_t channel = 0; channel < rows.channels; ++channel) {
    const double mean = totals[channel].first / count;
    result.floats()[channel] = static_cast<float>(count == 0 ? mean : mean + data[channel]);
    result.floats()[rows.channels + channel] =
        static_cast<float>(std::max(totals[channel].second / count - mean * mean, 0.0));
  }
  return result;
}

Tensor normalize_channels(Context& context, const Normalization& layer) {
  const ChannelRows rows(context, layer.input);
  const ChannelFactors factors(layer);
  Tensor result = rows.new_result(context);
  fill_rows(context, result.floats(), rows.count, rows.channels,
            [map = ChannelMap(factors, layer.clamp), data = rows.data](int64_t row, int64_t channel) {
              return map.clamped(map.unclamped(map.centered(data + row, channel), channel));
            });
  return result;
}

Tensor normalization_sums(Context& context, const Normalization& layer, const Tensor& gradient) {
  require(gradient.sizes == layer.input.sizes, "the gradient of a batch norm does not match its input");
  const ChannelRows rows(context, layer.input);
  const ChannelRows gradients(context, gradient);
  const ChannelFactors factors(layer);
  const auto terms = [map = ChannelMap(factors, layer.clamp), data = rows.data, slopes = gradients.data](
                         int64_t row, int64_t /*block*/, int64_t channel, Floats& sum, Floats& products) {
    const Floats centered = map.centered(data + row, channel);
    const Floats passed = map.passed(load(slopes + row + channel), centered, channel);
    sum += passed;
    products += passed * centered;
  };
  const auto widen = [&](int64_t /*block*/, double /*count*/, int64_t channel, double sum, double products) {
    return ChannelTotals{sum, products * factors.inverse_deviation[channel]};
  };
  const auto totals = sum_rows(context, rows.count, rows.channels, terms, widen);
  Tensor result = empty(context.pool(), {2, rows.channels});
  for (int64_t channel = 0; channel < rows.channels; ++channel) {
    result.floats()[channel] = static_cast<float>(totals[channel].first);
    result.floats()[rows.channels + channel] = static_cast<float>(totals[channel].second);
  }
  return result;
}

Tensor normalization_gradient(Context& context, const Normalization& layer, const Tensor& gradient, const Tensor* sums,
                              BatchShare share) {
  require(gradient.sizes == layer.input.sizes && (sums == nullptr || sums->sizes == layer.statistics.sizes),
          "the gradient of a batch norm does not match its input");
  const ChannelRows rows(context, layer.input);
  const ChannelRows gradients(context, gradient);
  const ChannelFactors factors(layer);
  const int64_t counted = rows.count_in(share);
  std::vector<float> offsets = channel_array(rows.channels);
  std::vector<float> tilts = offsets;
  for (int64_t channel = 0; sums != nullptr && channel < rows.channels; ++channel) {
    offsets[channel] = element_at(*sums, 0, channel) / static_cast<float>(counted);
    tilts[channel] = element_at(*sums, 1, channel) / static_cast<float>(counted) * factors.inverse_deviation[channel];
  }
  Tensor result = rows.new_result(context);
  fill_rows(context, result.floats(), counted, rows.channels,
            [map = ChannelMap(factors, layer.clamp), data = rows.data, slopes = gradients.data, offset = offsets.data(),
             tilt = tilts.data()](int64_t row, int64_t channel) {
              const Floats centered = map.centered(data + row, channel);
              const Floats passed = map.passed(load(slopes + row + channel), centered, channel);
              return (passed - load(offset + channel) - centered * load(tilt + channel)) * load(map.scale + channel);
            });
  std::fill(result.floats() + counted * rows.channels, result.floats() + rows.count * rows.channels, 0.0F);
  return result;
}

}  // namespace crosstorch::runtime
