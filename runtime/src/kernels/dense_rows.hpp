// What the kernels of linear algebra share. They work on batches of float64 matrices, and their results are contiguous.
#pragma once

#include <algorithm>

#include "base/error.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {

// A contiguous matrix.
struct DenseRows {
  double* operator[](int64_t row) const { return first + row * columns; }

  double* first;
  int64_t rows;
  int64_t columns;
};

// The sizes before the last two, and then `last`.
inline Shape batch_sizes(const Tensor& matrices, const Shape& last = {}) {
  require(matrices.type == type_float64 && matrices.sizes.size() >= 2, "a tensor is no batch of float64 matrices");
  Shape sizes(matrices.sizes.begin(), matrices.sizes.end() - 2);
  sizes.insert(sizes.end(), last.begin(), last.end());
  return sizes;
}

inline int64_t matrix_count(const Tensor& matrices) {
  int64_t count = 1;
  for (const int64_t size : batch_sizes(matrices)) count *= size;
  return count;
}

inline int64_t matrix_rows(const Tensor& matrices) { return matrices.sizes[batch_sizes(matrices).size()]; }

inline void require_square(const Tensor& matrices) {
  require(matrix_rows(matrices) == matrices.sizes.back(), "a matrix is not square");
}

// The tensor must be contiguous.
inline DenseRows matrix_at(const Tensor& matrices, int64_t number) {
  const int64_t rows = matrices.sizes[matrices.sizes.size() - 2];
  const int64_t columns = matrices.sizes.back();
  return {reinterpret_cast<double*>(matrices.data()) + number * rows * columns, rows, columns};
}

inline void set_identity(const DenseRows& matrix) {
  std::fill_n(matrix.first, matrix.rows * matrix.columns, 0.0);
  for (int64_t index = 0; index < matrix.rows; ++index) matrix[index][index] = 1;
}

inline void add_multiple(double* target, const double* source, double factor, int64_t count) {
  for (int64_t index = 0; index < count; ++index) target[index] += factor * source[index];
}

inline double dot_product(const double* left, const double* right, int64_t count) {
#pragma clang fp reassociate(on)
  double sum = 0;
  for (int64_t index = 0; index < count; ++index) sum += left[index] * right[index];
  return sum;
}

}  // namespace crosstorch::runtime
