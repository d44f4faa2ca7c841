// The loops of integer_sums.hpp for NEON, with and without the dot product instructions.
#pragma once

#include <arm_neon.h>

#include "kernels/integer_vectors.hpp"

namespace crosstorch::runtime {

#ifdef __aarch64__
inline constexpr int kIntegerRows = 4;
#else
inline constexpr int kIntegerRows = 2;
#endif

// The 8-bit weights of the bytes, or those in their low or their high halves.
template <int Bits>
int8x16_t unpack_weights(int8x16_t bytes, bool is_high) {
  if constexpr (Bits == 8) return bytes;
  return vshrq_n_s8(is_high ? bytes : vshlq_n_s8(bytes, 4), 4);
}

#if defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
#define CROSSTORCH_DOT_PRODUCT

using Level = int8_t;

// Adds the products of the levels from 4 * Lane on.
template <int Rows, int Bits, int Lane>
[[gnu::always_inline]] inline void add_lane(const std::array<int8x16_t, Rows>& levels, const int8_t* weights,
                                            TileSums<Rows>& sums) {
  const int8_t* step = weights + Lane * Bits / 8 * kIntegerStepBytes;
#pragma GCC unroll 4
  for (int part = 0; part < kPanelVectors; ++part) {
    const int8x16_t factors = unpack_weights<Bits>(vld1q_s8(step + 16 * part), Lane % 2 == 1);
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row) {
      const int32x4_t sum = vreinterpretq_s32_u32(sums[row][part]);
      sums[row][part] = vreinterpretq_u32_s32(vdotq_laneq_s32(sum, factors, levels[row], Lane));
    }
  }
}

template <int Rows, int Bits>
[[gnu::always_inline]] inline void add_products(const Level* rows, ptrdiff_t stride, const int8_t* weights,
                                                ptrdiff_t count, TileSums<Rows>& sums) {
#pragma GCC unroll 1
  for (ptrdiff_t index = 0; index < count; index += 16, weights += Bits / 2 * kIntegerStepBytes) {
    std::array<int8x16_t, Rows> levels;
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row) levels[row] = vld1q_s8(rows + row * stride + index);
    add_lane<Rows, Bits, 0>(levels, weights, sums);
    add_lane<Rows, Bits, 1>(levels, weights, sums);
    add_lane<Rows, Bits, 2>(levels, weights, sums);
    add_lane<Rows, Bits, 3>(levels, weights, sums);
  }
}

#else

using Level = int16_t;

// Adds the products of one level of each row with its weight for each output.
template <int Rows, int Lane>
[[gnu::always_inline]] inline void add_lane(const std::array<int16x4_t, Rows>& levels, int8x16_t weights,
                                            TileSums<Rows>& sums) {
  const int16x8_t low = vmovl_s8(vget_low_s8(weights));
  const int16x8_t high = vmovl_s8(vget_high_s8(weights));
  const std::array factors = {vget_low_s16(low), vget_high_s16(low), vget_low_s16(high), vget_high_s16(high)};
#pragma GCC unroll 4
  for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
    for (int part = 0; part < kPanelVectors; ++part) {
      const int32x4_t sum = vreinterpretq_s32_u32(sums[row][part]);
      sums[row][part] = vreinterpretq_u32_s32(vmlal_lane_s16(sum, factors[part], levels[row], Lane));
    }
  }
}

template <int Rows, int Bits>
[[gnu::always_inline]] inline void add_products(const Level* rows, ptrdiff_t stride, const int8_t* weights,
                                                ptrdiff_t count, TileSums<Rows>& sums) {
#pragma GCC unroll 1
  for (ptrdiff_t index = 0; index < count; index += 32 / Bits, weights += kIntegerStepBytes) {
    const int8x16x4_t bytes = vld4q_s8(weights);
#pragma GCC unroll 2
    for (int half = 0; half < 8 / Bits; ++half) {
      std::array<int16x4_t, Rows> levels;
#pragma GCC unroll 4
      for (int row = 0; row < Rows; ++row) levels[row] = vld1_s16(rows + row * stride + index + ptrdiff_t{4} * half);
      add_lane<Rows, 0>(levels, unpack_weights<Bits>(bytes.val[0], half == 1), sums);
      add_lane<Rows, 1>(levels, unpack_weights<Bits>(bytes.val[1], half == 1), sums);
      add_lane<Rows, 2>(levels, unpack_weights<Bits>(bytes.val[2], half == 1), sums);
      add_lane<Rows, 3>(levels, unpack_weights<Bits>(bytes.val[3], half == 1), sums);
    }
  }
}

#endif

}  // namespace crosstorch::runtime
