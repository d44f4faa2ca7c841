// Triangular factors and the exponential of batches of float64 matrices. Pivots and error codes are int64.
#pragma once

#include <array>

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// Gives both factors in one matrix, the row that each step exchanged, and the first step with a zero pivot or else 0.
// As in LAPACK, rows and steps count from 1.
std::array<Tensor, 3> factor_lu(BufferPool* pool, const Tensor& matrices);

// For each of `rows` places, the row that the exchanges move there.
Tensor pivoted_order(BufferPool* pool, const Tensor& pivots, int64_t rows);

// Reads the lower triangle. Gives the lower factor, and the step that found no positive pivot or else 0.
std::array<Tensor, 2> factor_cholesky(BufferPool* pool, const Tensor& matrices);

// Solves matrices @ X = sides. It reads one triangle, and with `is_unit` takes the diagonal to be 1.
Tensor solve_triangular(BufferPool* pool, const Tensor& matrices, const Tensor& sides, bool is_upper, bool is_unit);

// It is NaN for a matrix with an element that is not finite.
Tensor matrix_exponential(BufferPool* pool, const Tensor& matrices);

}  // namespace crosstorch::runtime
