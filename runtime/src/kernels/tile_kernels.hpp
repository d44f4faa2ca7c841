// The runtime's own micro-kernels for matrix products, for AVX2 and for 64-bit Arm cores that execute out of order.
//
// Unlike XNNPACK's, they add a residual and load the next weights into the cache while they multiply.
#pragma once

#include "kernels/microkernels.hpp"

namespace crosstorch::runtime {

inline constexpr PanelShape kOwnPanel = {16, 1};
// The sums of a tile fill all registers that its inputs and weights leave.
#ifdef __x86_64__
inline constexpr int kOwnTileHeight = 6;
#else
inline constexpr int kOwnTileHeight = 5;
#endif

// Tiles of equal height, one below the other. The members are as for TileKernel's functions.
struct Tiles {
  int64_t count;
  int64_t columns;
  int64_t depth;
  int64_t taps;
  const float** pointers;  // Null, or for each tap the rows of one tile.
  const float* input;      // The first row, if there are no pointers.
  int64_t input_stride;    // Between the rows of `input`, or between the taps of `pointers`.
  const float* panels;
  float* output;
  int64_t output_stride;
  Clamp clamp;
  TileExtras extras;
};

// `height` is 1 to kOwnTileHeight. On x86, the CPU must have AVX2 and FMA.
void multiply_own_tiles(int64_t height, const Tiles& tiles);

}  // namespace crosstorch::runtime
