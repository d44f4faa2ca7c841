#include "kernels/quantization.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/product.hpp"

namespace crosstorch::runtime {
namespace {

constexpr int64_t kValuesPerChunk = 4096;
// A level up to this is 128 times one signed byte plus another.
constexpr int64_t kLargestLevel = int64_t{127} * 128;

// The largest bit patterns of some floats. A compiler vectorises these maxima, and they keep a NaN.
struct Extremes {
  void include(Extremes other) { *this = {std::max(positive, other.positive), std::max(negative, other.negative)}; }
  float high() const { return __builtin_bit_cast(float, positive); }
  float low() const { return __builtin_bit_cast(float, negative); }

  int32_t positive = 0;
  uint32_t negative = 0x80000000;
};

Extremes extremes_of(const float* values, int64_t count) {
  auto [positive, negative] = Extremes{};
  for (int64_t index = 0; index < count; ++index) {
    positive = std::max(positive, __builtin_bit_cast(int32_t, values[index]));
    negative = std::max(negative, __builtin_bit_cast(uint32_t, values[index]));
  }
  return {positive, negative};
}

Grid grid_for(float low, float high, InputQuantization options, int32_t limit) {
  const auto normal = [](double step) { return std::max(static_cast<float>(step), std::numeric_limits<float>::min()); };
  if (!std::isfinite(low) || !std::isfinite(high)) return {std::nanf(""), 0, 255};
  const float step = normal((double{high} - low) / 255);
  if (options.has_8_bits()) {
    const auto lowest = static_cast<int32_t>(std::nearbyint(low / step));
    return {step, lowest, lowest + 255};
  }
  if (!options.is_static()) return {normal(std::max<double>(high, -low) / limit), -limit, limit};
  // This grid has each point of the 8-bit one, and reaches at least twice as far.
  const int32_t divisor = limit / 512;
  return {normal(double{step} / divisor), -limit, limit};
}

void round_to_grid(const float* values, int64_t count, Grid grid, int16_t* levels) {
  // Adding this leaves the nearest integer in the low bits.
  constexpr float kRounder = 0x1.8p23F;
  const float factor = 1 / grid.step;
  const auto lowest = static_cast<float>(grid.lowest);
  const auto highest = static_cast<float>(grid.highest);
  for (int64_t index = 0; index < count; ++index) {
    const float level = std::min(highest, std::max(lowest, values[index] * factor));
    levels[index] = static_cast<int16_t>(__builtin_bit_cast(int32_t, level + kRounder));
  }
}

}  // namespace

QuantizedInput quantize_input(Context& context, const Tensor& input, int64_t count, InputQuantization options,
                              int64_t depth) {
  const auto limit = static_cast<int32_t>(std::min(kLargestLevel, INT32_MAX / (128 * depth)));
  QuantizedInput result = {empty(context.pool(), input.sizes, type_int16),
                           std::vector(count, grid_for(options.low, options.high, options, limit))};
  const float* values = input.floats();
  auto* levels = reinterpret_cast<int16_t*>(result.tensor.data());
  const int64_t length = input.numel() / count;
  const int64_t chunks = divide_up(length, kValuesPerChunk);
  const int64_t tasks = task_count(context, 4 * static_cast<double>(input.numel()));
  const auto for_each_chunk = [&](const auto& visit) {
    context.threads.run(tasks, [&](int64_t task) {
      for (int64_t chunk = count * chunks * task / tasks; chunk < count * chunks * (task + 1) / tasks; ++chunk) {
        const int64_t start = chunk % chunks * kValuesPerChunk;
        visit(chunk, chunk / chunks * length + start, std::min(kValuesPerChunk, length - start));
      }
    });
  };
  const auto round = [&](int64_t chunk, int64_t first, int64_t size) {
    round_to_grid(values + first, size, result.grids[chunk / chunks], levels + first);
  };
  std::vector<Extremes> extremes(count * chunks);
  for_each_chunk([&](int64_t chunk, int64_t first, int64_t size) {
    extremes[chunk] = extremes_of(values + first, size);
    if (options.is_static()) round(chunk, first, size);
  });
  for (int64_t part = 0; part < count; ++part) {
    Extremes whole;
    for (int64_t chunk = 0; chunk < chunks; ++chunk) whole.include(extremes[part * chunks + chunk]);
    const Grid own = grid_for(whole.low(), whole.high(), options, limit);
    if (!options.is_static()) result.grids[part] = own;
    if (std::isnan(own.step)) result.grids[part].step = own.step;
  }
  if (!options.is_static()) for_each_chunk(round);
  return result;
}

}  // namespace crosstorch::runtime
