// Turns a layer's input into integers. python/crosstorch/quantize/numbers.py does the same arithmetic.
#pragma once

#include <vector>

#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

#if defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
inline constexpr bool kHasDotProduct = true;
#else
inline constexpr bool kHasDotProduct = false;
#endif

struct InputQuantization {
  // Only dot product instructions gain from activations of 8 bits. Any other target gives them 10 to 15.
  bool has_8_bits() const { return kHasDotProduct && !is_precise; }
  bool is_static() const { return low < high; }

  bool is_precise = false;
  // The range that calibration found, which includes 0. If both are 0, each input's own range is used.
  float low = 0;
  float high = 0;
};

// A value is `step` times its level, and the step is NaN if a value was not finite.
struct Grid {
  float step;
  int32_t lowest;
  int32_t highest;
};

struct QuantizedInput {
  const int16_t* levels() const { return reinterpret_cast<const int16_t*>(tensor.data()); }

  Tensor tensor;
  std::vector<Grid> grids;
};

// The input is contiguous, and each of its `count` equal parts gets a grid. No sum of `depth` products of a level and
// an 8-bit weight overflows 32 bits.
QuantizedInput quantize_input(Context& context, const Tensor& input, int64_t count, InputQuantization options,
                              int64_t depth);

}  // namespace crosstorch::runtime
