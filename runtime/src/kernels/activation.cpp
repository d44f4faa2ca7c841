#include "kernels/activation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <string>

#include "base/error.hpp"

namespace crosstorch::runtime {
namespace {

// Takes XNNPACK's result up to the limit, and the result of `far` beyond it and for NaN.
template <typename Far>
void approximate_within(float limit, void (*approximate)(int64_t, const float*, float*), const Far& far, float* values,
                        int64_t count) {
  constexpr int64_t kChunk = 512;
  std::array<float, kChunk> near;
  for (; count > 0; count -= kChunk, values += count > 0 ? kChunk : 0) {
    const int64_t length = std::min(count, kChunk);
    approximate(length, values, near.data());
    std::transform(values, values + length, near.begin(), values,
                   [&](float x, float y) { return std::abs(x) <= limit ? y : far(x); });
  }
}

void apply_gelu(float* values, int64_t count) {
  approximate_within(5.5F, approximate_gelu, [](float x) { return x > 0 ? x : x * 0; }, values, count);
}

void apply_sigmoid(float* values, int64_t count) {
  approximate_within(87, approximate_sigmoid, [](float x) { return std::clamp(x, 0.0F, 1.0F); }, values, count);
}

void approximate_silu(int64_t count, const float* input, float* output) {
  approximate_sigmoid(count, input, output);
  std::transform(input, input + count, output, output, std::multiplies<>());
}

void apply_silu(float* values, int64_t count) {
  approximate_within(87, approximate_silu, [](float x) { return x > 0 ? x : x * 0; }, values, count);
}

void apply_tanh(float* values, int64_t count) {
  approximate_within(9, approximate_tanh, [](float x) { return std::clamp(x, -1.0F, 1.0F); }, values, count);
}

void apply_hardswish(float* values, int64_t count) {
  std::transform(values, values + count, values, [](float x) { return x * std::clamp(x + 3, 0.0F, 6.0F) / 6; });
}

void fill_with_nan(float* values, int64_t count) { std::fill_n(values, count, std::nanf("")); }

}  // namespace

Activation::Activation(Clamp clamp, std::string_view function) : clamp_(clamp) {
  if (function == "gelu") function_ = apply_gelu;
  if (function == "sigmoid") function_ = apply_sigmoid;
  if (function == "silu") function_ = apply_silu;
  if (function == "tanh") function_ = apply_tanh;
  if (function == "hardswish") function_ = apply_hardswish;
  if (function_ == nullptr && !function.empty()) {
    throw Error(Cause::kUnsupported, "the activation '" + std::string(function) + "' is not supported");
  }
  if (std::isnan(clamp.lowest) || std::isnan(clamp.highest)) function_ = fill_with_nan;
}

void Activation::apply_clamp(float* values, int64_t count) const {
  // std::min and std::max return their first argument if it is NaN.
  std::transform(values, values + count, values,
                 [limits = clamp_](float x) { return std::min(std::max(x, limits.lowest), limits.highest); });
}

void Activation::apply_function(float* values, int64_t count) const {
  if (function_ != nullptr) function_(values, count);
}

}  // namespace crosstorch::runtime
