// The generator of a model that samples. compiler/random_numbers.py has the same one.
#pragma once

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// `state` holds two int64 numbers: the seed and the number of the draw. Gives int64 [2, count] with 32 bits in each.
Tensor random_words(BufferPool* pool, const Tensor& state, int64_t count);

}  // namespace crosstorch::runtime
