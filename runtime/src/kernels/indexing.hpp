// Finding the true elements of a mask, and reducing values into the places that indices name.
#pragma once

#include <string_view>

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// A contiguous int64 matrix with the indices of one true element in each row.
Tensor nonzero_indices(BufferPool* pool, const Tensor& mask);

// torch's scatter_reduce along the last dimension, for "sum", "prod", "amax" or "amin". The result is contiguous.
Tensor scatter_rows(BufferPool* pool, const Tensor& input, const Tensor& index, const Tensor& source,
                    std::string_view reduction, bool includes_input);

}  // namespace crosstorch::runtime
