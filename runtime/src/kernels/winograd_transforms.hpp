// The three transforms of Winograd's F(4x4, 3x3), on vectors of channels.
#pragma once

#include <array>

#include "kernels/vector.hpp"

namespace crosstorch::runtime::winograd {

inline constexpr int kTaps = 3;
inline constexpr int kOutputs = 4;  // The side of a tile in the output.
inline constexpr int kPoints = 6;   // Its side in the input, and after a transform.

// The polynomials are evaluated at 0, plus and minus these two, and infinity. With the usual 1 and 2, the rounding
// errors are several times larger.
inline constexpr float kNear = 0.625F;
inline constexpr float kFar = 1.5F;
inline constexpr float kNear2 = kNear * kNear;
inline constexpr float kFar2 = kFar * kFar;
inline constexpr std::array kFinitePoints = {0.0F, kNear, -kNear, kFar, -kFar};

template <int Count>
using Line = std::array<Floats, Count>;

[[gnu::always_inline]] inline Line<kPoints> transform_weights(const Line<kTaps>& w) {
  const Floats near = w[0] + kNear2 * w[2];
  const Floats far = w[0] + kFar2 * w[2];
  return {w[0], near + kNear * w[1], near - kNear * w[1], far + kFar * w[1], far - kFar * w[1], w[2]};
}

[[gnu::always_inline]] inline Line<kPoints> transform_inputs(const Line<kPoints>& x) {
  const Floats near_even = x[4] - kFar2 * x[2];
  const Floats near_odd = x[3] - kFar2 * x[1];
  const Floats far_even = x[4] - kNear2 * x[2];
  const Floats far_odd = x[3] - kNear2 * x[1];
  return {kNear2 * kFar2 * x[0] + (x[4] - (kNear2 + kFar2) * x[2]),
          near_even + kNear * near_odd,
          near_even - kNear * near_odd,
          far_even + kFar * far_odd,
          far_even - kFar * far_odd,
          kNear2 * kFar2 * x[1] + (x[5] - (kNear2 + kFar2) * x[3])};
}

// This one has the divisors of Lagrange's interpolation, because it runs least often.
[[gnu::always_inline]] inline Line<kOutputs> transform_products(const Line<kPoints>& p) {
  constexpr float kZeroFactor = 1 / (kNear2 * kFar2);
  constexpr float kNearDivisor = 2 * kNear2 * (kNear2 - kFar2);
  constexpr float kFarDivisor = 2 * kFar2 * (kFar2 - kNear2);
  const Floats near_even = p[1] + p[2];
  const Floats near_odd = p[1] - p[2];
  const Floats far_even = p[3] + p[4];
  const Floats far_odd = p[3] - p[4];
  return {kZeroFactor * p[0] + 1 / kNearDivisor * near_even + 1 / kFarDivisor * far_even,
          kNear / kNearDivisor * near_odd + kFar / kFarDivisor * far_odd,
          kNear2 / kNearDivisor * near_even + kFar2 / kFarDivisor * far_even,
          p[5] + kNear * kNear2 / kNearDivisor * near_odd + kFar * kFar2 / kFarDivisor * far_odd};
}

// Transforms the columns and then the rows of read(row, column), and calls write(row, column, value).
template <int From, int To, Line<To> (*Transform)(const Line<From>&), typename Read, typename Write>
[[gnu::always_inline]] inline void transform_square(const Read& read, const Write& write) {
  std::array<Line<From>, To> rows;
#pragma unroll
  for (int column = 0; column < From; ++column) {
    Line<From> values;
#pragma unroll
    for (int row = 0; row < From; ++row) values[row] = read(row, column);
    const Line<To> results = Transform(values);
#pragma unroll
    for (int row = 0; row < To; ++row) rows[row][column] = results[row];
  }
#pragma unroll
  for (int row = 0; row < To; ++row) {
    const Line<To> results = Transform(rows[row]);
#pragma unroll
    for (int column = 0; column < To; ++column) write(row, column, results[column]);
  }
}

}  // namespace crosstorch::runtime::winograd
