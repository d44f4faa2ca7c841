#include "kernels/resize.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/error.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

// The weights of the consecutive elements that make one element of the result.
template <typename Weight>
struct ResizeWindow {
  int64_t first;
  std::vector<Weight> weights;
};

enum class ResizeFilter { kLinear, kCubic, kLanczos, kArea, kEnlargedArea };

ResizeFilter resize_filter_named(std::string_view name) {
  constexpr std::array<std::string_view, 5> kNames = {"linear", "cubic", "lanczos", "area", "enlarged area"};
  const auto position = std::ranges::find(kNames, name) - kNames.begin();
  require(position < std::ssize(kNames), "the filter of a resize is not supported", Cause::kUnsupported);
  return static_cast<ResizeFilter>(position);
}

// A triangle, Keys' cubic with a = -0.5, or Lanczos' window with three lobes.
template <typename Real>
Real resize_weight(Real distance, ResizeFilter filter) {
  const Real x = std::abs(distance);
  if (filter == ResizeFilter::kLinear) return std::max<Real>(1 - x, 0);
  if (filter == ResizeFilter::kLanczos) {
    const Real angle = x * std::numbers::pi_v<Real>;
    return x == 0 ? 1 : x < 3 ? std::sin(angle) / angle * (std::sin(angle / 3) / (angle / 3)) : 0;
  }
  if (x < 1) return (Real{1.5} * x - Real{2.5}) * x * x + 1;
  return x < 2 ? ((Real{-0.5} * x + Real{2.5}) * x - 4) * x + 2 : 0;
}

// The share of each element in the range from `start` to `start + step`, as OpenCV's INTER_AREA takes it.
template <typename Real>
ResizeWindow<Real> area_window(double start, double step, int64_t length, ResizeFilter filter) {
  constexpr double kLeastOverlap = 1e-3;
  const auto first = std::min(static_cast<int64_t>(start), length - 1);
  if (filter == ResizeFilter::kEnlargedArea) {
    const double beyond = (start + step - static_cast<double>(first + 1)) / step;
    if (beyond <= 0 || first == length - 1) return {first, {1}};
    const auto share = static_cast<Real>(beyond - std::floor(beyond));
    return {first, {1 - share, share}};
  }
  const double end = std::min(start + step, static_cast<double>(length));
  ResizeWindow<Real> window{first, {}};
  for (int64_t index = first; static_cast<double>(index) < end; ++index) {
    const double overlap = std::min(static_cast<double>(index + 1), end) - std::max(static_cast<double>(index), start);
    if (overlap > kLeastOverlap) window.weights.push_back(static_cast<Real>(overlap / (end - start)));
    if (window.weights.empty()) ++window.first;
  }
  return window;
}

template <typename Real>
Real resize_step(int64_t length, const ResizeOptions& options) {
  if (options.aligns_corners) return options.size > 1 ? static_cast<Real>(length - 1) / (options.size - 1) : 0;
  return options.factor > 0 ? static_cast<Real>(1 / options.factor) : static_cast<Real>(length) / options.size;
}

template <typename Real>
std::vector<ResizeWindow<Real>> resize_windows(int64_t length, const ResizeOptions& options) {
  // A fused multiplication could round a weight of a uint8 image differently from libtorch.
#pragma clang fp contract(off)
  const Real step = resize_step<Real>(length, options);
  const Real stretch = std::max<Real>(step, 1);
  const ResizeFilter filter = resize_filter_named(options.filter);
  const Real radius = (filter == ResizeFilter::kLanczos ? 3 : filter == ResizeFilter::kCubic ? 2 : 1) * stretch;
  std::vector<ResizeWindow<Real>> windows(options.size);
  for (int64_t index = 0; index < options.size; ++index) {
    if (filter == ResizeFilter::kArea || filter == ResizeFilter::kEnlargedArea) {
      const auto exact_step = resize_step<double>(length, options);
      windows[index] = area_window<Real>(static_cast<double>(index) * exact_step, exact_step, length, filter);
      continue;
    }
    auto& [first, weights] = windows[index];
    const auto centre = static_cast<Real>(step * (static_cast<double>(index) + 0.5));
    first = std::clamp<int64_t>(std::floor(centre - radius + 0.5), 0, length);
    const int64_t end = std::min<int64_t>(std::floor(centre + radius + 0.5), length);
    for (int64_t place = first; place < end; ++place) {
      weights.push_back(resize_weight<Real>((place - centre + 0.5) * (1 / stretch), filter));
    }
    const Real total = std::accumulate(weights.begin(), weights.end(), Real{});
    for (Real& weight : weights) weight /= total == 0 ? 1 : total;
  }
  return windows;
}

// `finish` turns a weighted sum into an element.
template <typename Weight, typename Finish>
void apply_windows(const Tensor& input, const std::vector<ResizeWindow<Weight>>& windows, const Tensor& result,
                   const Finish& finish) {
  using Element = decltype(finish(Weight{}));
  const int64_t inner = input.sizes[2];
  const auto* source = reinterpret_cast<const Element*>(input.data());
  auto* output = reinterpret_cast<Element*>(result.data());
  std::vector<Weight> sums(inner);
  for (int64_t outer = 0; outer < input.sizes[0]; ++outer, source += input.sizes[1] * inner) {
    for (const auto& [first, weights] : windows) {
      const Element* values = source + first * inner;
      if (inner == 1) {
        *output++ = finish(std::inner_product(weights.begin(), weights.end(), values, Weight{}));
        continue;
      }
      std::ranges::fill(sums, Weight{});
      for (const Weight weight : weights) {
        for (int64_t index = 0; index < inner; ++index) sums[index] += weight * values[index];
        values += inner;
      }
      output = std::transform(sums.begin(), sums.end(), output, finish);
    }
  }
}

// Like libtorch, this rounds the weights to as many binary places as leave the largest within 16 bits.
void resize_bytes(const Tensor& input, const ResizeOptions& options, const Tensor& result) {
  constexpr int kMostPlaces = 22;
  const auto exact = resize_windows<double>(input.sizes[1], options);
  double largest = 0;
  for (const auto& window : exact) {
    for (const double weight : window.weights) largest = std::max(largest, weight);
  }
  int places = 0;
  while (places < kMostPlaces && std::round(std::ldexp(largest, places + 1)) <= INT16_MAX) ++places;
  std::vector<ResizeWindow<int32_t>> windows;
  for (const auto& [first, weights] : exact) {
    windows.push_back({first, {}});
    for (const double weight : weights) {
      windows.back().weights.push_back(static_cast<int32_t>(std::round(std::ldexp(weight, places))));
    }
  }
  apply_windows(input, windows, result, [places](int32_t sum) {
    return static_cast<uint8_t>(std::clamp((sum + (1 << places) / 2) >> places, 0, UINT8_MAX));
  });
}

}  // namespace

Tensor resize_antialiased(BufferPool* pool, const Tensor& input, const ResizeOptions& options) {
  require(input.sizes.size() == 3 && input.sizes[1] > 0 && options.size > 0, "the sizes of a resize must be positive");
  const int64_t length = input.sizes[1];
  // libtorch leaves such a dimension alone, whatever the factor is.
  if (length == options.size) return contiguous_copy(pool, input);
  const Tensor dense = contiguous(pool, input);
  Tensor result = empty(pool, {input.sizes[0], options.size, input.sizes[2]}, input.type);
  if (input.type == type_uint8) {
    resize_bytes(dense, options, result);
  } else if (input.type == type_float64) {
    apply_windows(dense, resize_windows<double>(length, options), result, [](double sum) { return sum; });
  } else {
    require(input.type == type_float32, "only float32, float64 and uint8 can be resized", Cause::kUnsupported);
    apply_windows(dense, resize_windows<float>(length, options), result, [](float sum) { return sum; });
  }
  return result;
}

}  // namespace crosstorch::runtime
