// The random numbers of a training step. They are a hash of their position, so a checkpoint needs only the seed and
// the number of steps. python/crosstorch/training/noise.py computes the same ones for the check.
#pragma once

#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// `count` multiples of 2^-24 that are uniform in [0, 1). `draw` numbers the calls within a step.
Tensor step_noise(Context& context, uint64_t seed, uint64_t step, uint64_t draw, int64_t count);

}  // namespace crosstorch::runtime
