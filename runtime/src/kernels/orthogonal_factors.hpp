// Householder reflections and Jacobi rotations of batches of float64 matrices.
#pragma once

#include <array>

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// torch.geqrf, with LAPACK's signs. Gives R with the reflectors below its diagonal, and their scales.
std::array<Tensor, 2> factor_qr(BufferPool* pool, const Tensor& matrices);

// Multiplies `other` from the left by the Q of such reflectors, or by its transpose.
Tensor apply_reflectors(BufferPool* pool, const Tensor& reflectors, const Tensor& scales, const Tensor& other,
                        bool is_transposed);

// Finds an orthogonal V for which the rows of V @ matrix are orthogonal, with the longest first. Gives those rows,
// their lengths and V. The lengths are the singular values. It throws for an element that is not finite.
std::array<Tensor, 3> orthogonalize_rows(BufferPool* pool, const Tensor& matrices);

}  // namespace crosstorch::runtime
