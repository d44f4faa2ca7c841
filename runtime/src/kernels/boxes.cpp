#include "kernels/boxes.hpp"

#include <algorithm>
#include <limits>

#include "kernels/rows.hpp"
#include "kernels/sorting.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

struct Box {
  float left;
  float top;
  float right;
  float bottom;
};

float intersection_over_union(const Box& a, const Box& b) {
  // A fused multiplication would round differently from torchvision, and could cross the threshold.
#pragma clang fp contract(off)
  const float width = std::max(0.0F, std::min(a.right, b.right) - std::max(a.left, b.left));
  const float height = std::max(0.0F, std::min(a.bottom, b.bottom) - std::max(a.top, b.top));
  const float shared = width * height;
  return shared / ((a.right - a.left) * (a.bottom - a.top) + (b.right - b.left) * (b.bottom - b.top) - shared);
}

struct WeightedPixel {
  int64_t index;
  float weight;
};
using Bin = std::vector<WeightedPixel>;

// Stands for a sample that lies outside the image.
constexpr WeightedPixel kOutsidePixel = {-1, 0};

// For each bin along one side of a region, the pixels whose weighted sum is the mean of its linear samples.
std::vector<Bin> bins_along(float from, float to, int64_t count, int64_t pixels, const RoiOptions& options) {
#pragma clang fp contract(off)
  constexpr float kMostSamples = 1 << 24;
  const float shift = options.is_aligned ? 0.5F : 0.0F;
  const float start = from * options.scale - shift;
  const float extent = to * options.scale - shift - start;
  const float step = (options.is_aligned ? extent : std::max(extent, 1.0F)) / static_cast<float>(count);
  const float samples = options.samples > 0 ? static_cast<float>(options.samples) : std::max(std::ceil(step), 0.0F);
  require(samples <= kMostSamples, "a region of roi_align is too large");
  std::vector<Bin> bins(count);
  // torchvision's position-sensitive form divides by the number of samples even if that is zero.
  if (options.is_position_sensitive && samples == 0) {
    bins.assign(count, {{kOutsidePixel.index, std::ceil(step) == 0 ? NAN : 0}});
  }
  for (int64_t bin = 0; bin < count && pixels > 0; ++bin) {
    for (int64_t sample = 0; sample < static_cast<int64_t>(samples); ++sample) {
      float place = start + static_cast<float>(bin) * step + (static_cast<float>(sample) + 0.5F) * step / samples;
      if (std::isnan(place) || place < -1 || place > static_cast<float>(pixels)) {
        bins[bin].push_back(kOutsidePixel);
        continue;
      }
      place = std::clamp(place, 0.0F, static_cast<float>(pixels - 1));
      const int64_t low = std::min(static_cast<int64_t>(place), pixels - 1);
      const float fraction = place - static_cast<float>(low);
      bins[bin].push_back({low, (1 - fraction) / samples});
      bins[bin].push_back({std::min(low + 1, pixels - 1), fraction / samples});
    }
  }
  return bins;
}

// The same for the whole pixels that each bin covers. torchvision's two kinds of pooling end a region differently.
std::vector<Bin> pixels_along(float from, float to, int64_t count, int64_t pixels, const RoiOptions& options) {
#pragma clang fp contract(off)
  const float start = std::round(from * options.scale);
  const float extent = std::round(to * options.scale) - start + (options.is_position_sensitive ? 0.0F : 1.0F);
  const float step = std::max(extent, 1.0F) / static_cast<float>(count);
  const auto limit = static_cast<float>(options.is_position_sensitive ? pixels - 1 : pixels);
  const auto place = [&](float offset) { return static_cast<int64_t>(std::fmax(std::fmin(start + offset, limit), 0)); };
  std::vector<Bin> bins(count);
  for (int64_t bin = 0; bin < count; ++bin) {
    const int64_t first = place(std::floor(static_cast<float>(bin) * step));
    const int64_t end = place(std::ceil(static_cast<float>(bin + 1) * step));
    for (int64_t index = first; index < end; ++index) bins[bin].push_back({index, 1 / static_cast<float>(end - first)});
  }
  return bins;
}

// The channels of one image that a bin reads.
struct BinSource {
  const float* first;
  int64_t channels;
  int64_t channel_stride;
  int64_t row_stride;
  int64_t column_stride;
  // torchvision's roi_align gives a sample outside the image the first pixel times 0, which can be NaN.
  bool reads_outside;
};

// Sets one value for each channel, to the weighted sum or to the maximum. It is 0 for a bin without pixels.
void reduce_bin(const BinSource& source, const Bin& rows, const Bin& columns, bool is_maximum, float* values) {
  const bool starts_lowest = is_maximum && !rows.empty() && !columns.empty();
  std::fill_n(values, source.channels, starts_lowest ? std::numeric_limits<float>::lowest() : 0.0F);
  for (const WeightedPixel& row : rows) {
    for (const WeightedPixel& column : columns) {
      const bool is_inside = row.index >= 0 && column.index >= 0;
      const float weight = row.weight * column.weight;
      if (!is_inside && !source.reads_outside) {
        if (std::isnan(weight)) std::fill_n(values, source.channels, NAN);
        continue;
      }
      const float* pixel = source.first;
      if (is_inside) pixel += row.index * source.row_stride + column.index * source.column_stride;
      for (int64_t channel = 0; channel < source.channels; ++channel) {
        const float value = pixel[channel * source.channel_stride];
        values[channel] = is_maximum ? std::max(values[channel], value) : values[channel] + weight * value;
      }
    }
  }
}

Tensor reduce_regions(BufferPool* pool, const Tensor& images, const Tensor& regions, const RoiOptions& options,
                      decltype(bins_along)* find_bins, bool is_maximum) {
  require(images.sizes.size() == 4 && regions.sizes.size() == 2 && regions.sizes[1] == 5,
          "pooling of regions needs a batch of images, and five numbers for each region");
  const int64_t bins = options.height * options.width;
  const int64_t sharing = options.is_position_sensitive ? bins : 1;
  require(sharing > 0 && images.sizes[1] % sharing == 0, "the channels are not a multiple of the bins");
  const int64_t channels = images.sizes[1] / sharing;
  const Shape& strides = images.strides;
  const Tensor result = empty(pool, {regions.sizes[0], options.height, options.width, channels});
  const Tensor dense = contiguous(pool, regions);
  for (int64_t number = 0; number < regions.sizes[0]; ++number) {
    const float* region = dense.floats() + 5 * number;
    float* values = result.floats() + number * bins * channels;
    require(region[0] > -1 && region[0] < static_cast<float>(images.sizes[0]) && images.sizes[0] > 0,
            "index out of bounds: a region names no image of the batch");
    if (!std::all_of(region + 1, region + 5, [](float value) { return std::isfinite(value); })) {
      std::fill_n(values, bins * channels, NAN);
      continue;
    }
    const float* image = images.floats() + static_cast<int64_t>(region[0]) * strides[0];
    const std::vector<Bin> across = find_bins(region[1], region[3], options.width, images.sizes[3], options);
    const std::vector<Bin> down = find_bins(region[2], region[4], options.height, images.sizes[2], options);
    for (int64_t bin = 0; bin < bins; ++bin) {
      const BinSource source{image + bin % sharing * strides[1], channels, sharing * strides[1], strides[2], strides[3],
                             !options.is_position_sensitive};
      reduce_bin(source, down[bin / options.width], across[bin % options.width], is_maximum, values + bin * channels);
    }
  }
  return result.permute({0, 3, 1, 2});
}

}  // namespace

Tensor nms(BufferPool* pool, const Tensor& boxes, const Tensor& scores, double threshold) {
  require(scores.sizes.size() == 1 && boxes.sizes == Shape{scores.sizes[0], 4}, "nms needs one score for each box");
  const Tensor order = argsort_rows(pool, scores, true);
  const auto indices = row_at<int64_t>(order, 0);
  const Tensor dense = contiguous(pool, boxes);
  std::vector<Box> kept;
  for (int64_t rank = 0; rank < scores.sizes[0]; ++rank) {
    const float* corners = dense.floats() + 4 * indices[rank];
    const Box box{corners[0], corners[1], corners[2], corners[3]};
    if (std::ranges::any_of(kept, [&](const Box& best) { return intersection_over_union(best, box) > threshold; })) {
      continue;
    }
    indices[std::ssize(kept)] = indices[rank];
    kept.push_back(box);
  }
  return order.slice(0, 0, std::ssize(kept));
}

Tensor roi_align(BufferPool* pool, const Tensor& images, const Tensor& regions, const RoiOptions& options) {
  return reduce_regions(pool, images, regions, options, bins_along, false);
}

Tensor roi_pool(BufferPool* pool, const Tensor& images, const Tensor& regions, const RoiOptions& options) {
  return reduce_regions(pool, images, regions, options, pixels_along, !options.is_position_sensitive);
}

}  // namespace crosstorch::runtime
