// Convolutions with 3 by 3 taps by Winograd's F(4x4, 3x3), which needs a quarter of the multiplications.
//
// The weights are transformed in each call, a small part at a time. Stored in that form they would take four times the
// memory, and reading them would take longer than transforming them does.
#pragma once

#include "kernels/packed_filter.hpp"
#include "kernels/window.hpp"

namespace crosstorch::runtime {

// Returns false, and leaves any values in the output, if the direct method is faster or must be used. Winograd's method
// mixes the pixels of a tile, so it would spread NaN, an infinity, or the rounding error of a far larger pixel.
bool try_winograd(Context& context, const Window& window, const PackedFilter& filter);

}  // namespace crosstorch::runtime
