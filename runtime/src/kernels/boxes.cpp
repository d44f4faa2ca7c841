#include "kernels/boxes.hpp"

#include <algorithm>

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
  for (int64_t bin = 0; bin < count && pixels > 0; ++bin) {
    for (int64_t sample = 0; sample < static_cast<int64_t>(samples); ++sample) {
      float place = start + static_cast<float>(bin) * step + (static_cast<float>(sample) + 0.5F) * step / samples;
      if (std::isnan(place) || place < -1 || place > static_cast<float>(pixels)) continue;
      place = std::clamp(place, 0.0F, static_cast<float>(pixels - 1));
      const int64_t low = std::min(static_cast<int64_t>(place), pixels - 1);
      const float fraction = place - static_cast<float>(low);
      bins[bin].push_back({low, (1 - fraction) / samples});
      bins[bin].push_back({std::min(low + 1, pixels - 1), fraction / samples});
    }
  }
  return bins;
}

// Adds to one value for each channel.
void add_bin(const Tensor& images, int64_t image, const Bin& rows, const Bin& columns, float* sums) {
  const float* first = images.floats() + image * images.strides[0];
  const int64_t channels = images.sizes[1];
  const int64_t stride = images.strides[1];
  for (const WeightedPixel& row : rows) {
    for (const WeightedPixel& column : columns) {
      const float* pixel = first + row.index * images.strides[2] + column.index * images.strides[3];
      const float weight = row.weight * column.weight;
      for (int64_t channel = 0; channel < channels; ++channel) sums[channel] += weight * pixel[channel * stride];
    }
  }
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
  require(images.sizes.size() == 4 && regions.sizes.size() == 2 && regions.sizes[1] == 5,
          "roi_align needs a batch of images, and five numbers for each region");
  const int64_t channels = images.sizes[1];
  const Tensor result = empty(pool, {regions.sizes[0], options.height, options.width, channels});
  const Tensor dense = contiguous(pool, regions);
  const int64_t region_size = options.height * options.width * channels;
  for (int64_t number = 0; number < regions.sizes[0]; ++number) {
    const float* region = dense.floats() + 5 * number;
    float* sums = result.floats() + number * region_size;
    require(region[0] > -1 && region[0] < static_cast<float>(images.sizes[0]) && images.sizes[0] > 0,
            "index out of bounds: a region of roi_align names no image of the batch");
    const bool is_finite = std::all_of(region + 1, region + 5, [](float value) { return std::isfinite(value); });
    std::fill_n(sums, region_size, is_finite ? 0.0F : NAN);
    if (!is_finite) continue;
    const std::vector<Bin> across = bins_along(region[1], region[3], options.width, images.sizes[3], options);
    for (const Bin& rows : bins_along(region[2], region[4], options.height, images.sizes[2], options)) {
      for (const Bin& columns : across) {
        add_bin(images, static_cast<int64_t>(region[0]), rows, columns, sums);
        sums += channels;
      }
    }
  }
  return result.permute({0, 3, 1, 2});
}

}  // namespace crosstorch::runtime
