// A convolution as a product whose left rows are copies of the inputs of each output pixel.
#pragma once

#include "kernels/packed_filter.hpp"
#include "kernels/window.hpp"

namespace crosstorch::runtime {

// Whether this method applies. With few channels, as in a network's first layer, a kernel that reads through pointers
// would spend its time on going from tap to tap.
bool has_few_channels(const Window& window);

void convolve_patches(Context& context, const Window& window, const PackedFilter& filter);

}  // namespace crosstorch::runtime
