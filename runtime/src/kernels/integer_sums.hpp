// The inner loops of an integer product, for the instructions that every CPU of the target has.
//
// Each form defines these:
//   Level           the type of an activation as the loop reads it
//   kIntegerRows    the most rows of a tile
//   add_products    adds the products of `Rows` rows and `count` weights of a panel, a multiple of 16, to the sums
#pragma once

#include "kernels/integer_vectors.hpp"

#ifdef __SSE2__
#include "kernels/integer_sums_x86.hpp"
#elif defined(__ARM_NEON)
#include "kernels/integer_sums_neon.hpp"
#else

namespace crosstorch::runtime {

using Level = int16_t;
inline constexpr int kIntegerRows = 2;

template <int Rows, int Bits>
void add_products(const Level* rows, ptrdiff_t stride, const int8_t* weights, ptrdiff_t count, TileSums<Rows>& sums) {
  for (int column = 0; column < kIntegerPanelWidth; ++column) {
    std::array<int32_t, Rows> totals{};
    for (ptrdiff_t first = 0; first < count; first += 8) {
      const int8_t* bytes = weights + first * Bits / 8 * kIntegerPanelWidth + 4 * column;
#pragma GCC unroll 8
      for (int index = 0; index < 8; ++index) {
        const int weight = weight_at<Bits>(bytes, index);
        for (int row = 0; row < Rows; ++row) totals[row] += weight * rows[row * stride + first + index];
      }
    }
    for (int row = 0; row < Rows; ++row) sums[row][column / kIntegerLanes][column % kIntegerLanes] += totals[row];
  }
}

}  // namespace crosstorch::runtime

#endif
