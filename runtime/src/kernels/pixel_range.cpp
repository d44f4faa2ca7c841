#include "kernels/pixel_range.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/product.hpp"

namespace crosstorch::runtime {
namespace {

// The bits of the largest magnitude, which are ordered like it. NaN is above infinity.
int32_t magnitude_of_pixel(const float* values, int64_t count) {
  using Bits [[gnu::vector_size(sizeof(Floats))]] = int32_t;
  Bits largest = __builtin_bit_cast(Bits, load(values + count - kLanes)) & INT32_MAX;
  for (int64_t first = 0; first + kLanes < count; first += kLanes) {
    largest = __builtin_elementwise_max(largest, __builtin_bit_cast(Bits, load(values + first)) & INT32_MAX);
  }
  return __builtin_reduce_max(largest);
}

}  // namespace

bool has_narrow_range(Context& context, const Tensor& input) {
  constexpr int32_t kWidestRange = 10 << 23;
  constexpr auto kOne = __builtin_bit_cast(int32_t, 1.0F);
  const int64_t channels = input.sizes[3];
  const int64_t pixels = input.sizes[1] * input.sizes[2];
  const EvenSplit parts(pixels, task_count(context, static_cast<double>(input.numel())));
  std::vector<std::pair<int32_t, int32_t>> ranges(parts.parts());
  for (int64_t image = 0; image < input.sizes[0]; ++image) {
    const float* values = input.floats() + image * pixels * channels;
    context.threads.run(parts.parts(), [&](int64_t part) {
      int32_t least = INT32_MAX;
      int32_t most = 0;
      for (int64_t pixel = parts.start(part); pixel < parts.start(part + 1); ++pixel) {
        const int32_t magnitude = magnitude_of_pixel(values + pixel * channels, channels);
        least = std::min(least, magnitude == 0 ? kOne : magnitude);
        most = std::max(most, magnitude);
      }
      ranges[part] = {least, most};
    });
    const int32_t most = std::ranges::max(ranges, {}, &std::pair<int32_t, int32_t>::second).second;
    if (most - std::ranges::min(ranges).first > kWidestRange) return false;
  }
  return true;
}

}  // namespace crosstorch::runtime
