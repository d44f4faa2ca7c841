#include "kernels/linear_systems.hpp"

#include <cmath>
#include <numeric>

#include "kernels/dense_rows.hpp"
#include "kernels/rows.hpp"

namespace crosstorch::runtime {
namespace {

int64_t* integers_of(const Tensor& tensor) { return reinterpret_cast<int64_t*>(tensor.data()); }

int64_t eliminate(const DenseRows& matrix, int64_t* pivots) {
  // With a fused multiplication, equal rows would not always cancel to a zero pivot.
#pragma clang fp contract(off)
  int64_t first_zero = 0;
  for (int64_t step = 0; step < std::min(matrix.rows, matrix.columns); ++step) {
    int64_t best = step;
    for (int64_t row = step + 1; row < matrix.rows; ++row) {
      if (std::abs(matrix[row][step]) > std::abs(matrix[best][step])) best = row;
    }
    pivots[step] = best + 1;
    if (best != step) std::swap_ranges(matrix[step], matrix[step + 1], matrix[best]);
    if (matrix[step][step] == 0) {
      if (first_zero == 0) first_zero = step + 1;
      continue;
    }
    for (int64_t row = step + 1; row < matrix.rows; ++row) {
      const double factor = matrix[row][step] /= matrix[step][step];
      for (int64_t column = step + 1; column < matrix.columns; ++column) {
        matrix[row][column] -= factor * matrix[step][column];
      }
    }
  }
  return first_zero;
}

int64_t take_cholesky_factor(const DenseRows& matrix) {
  for (int64_t row = 0; row < matrix.rows; ++row) std::fill(matrix[row] + row + 1, matrix[row + 1], 0.0);
  for (int64_t step = 0; step < matrix.rows; ++step) {
    const double pivot = matrix[step][step] -= dot_product(matrix[step], matrix[step], step);
    if (std::isnan(pivot) || pivot <= 0) return step + 1;
    matrix[step][step] = std::sqrt(pivot);
    for (int64_t row = step + 1; row < matrix.rows; ++row) {
      matrix[row][step] = (matrix[row][step] - dot_product(matrix[row], matrix[step], step)) / matrix[step][step];
    }
  }
  return 0;
}

void substitute(const DenseRows& matrix, const DenseRows& sides, bool is_upper, bool is_unit) {
  const auto in_order = [&](int64_t step) { return is_upper ? matrix.rows - 1 - step : step; };
  for (int64_t step = 0; step < matrix.rows; ++step) {
    const int64_t row = in_order(step);
    for (int64_t solved = 0; solved < step; ++solved) {
      add_multiple(sides[row], sides[in_order(solved)], -matrix[row][in_order(solved)], sides.columns);
    }
    for (int64_t column = 0; column < sides.columns && !is_unit; ++column) sides[row][column] /= matrix[row][row];
  }
}

// Replaces `right` with factor * left @ right. `left` may be the same matrix.
void multiply_from_left(const DenseRows& left, const DenseRows& right, double factor) {
  const int64_t size = left.rows;
  std::vector<double> product(size * size);
  for (int64_t row = 0; row < size; ++row) {
    for (int64_t inner = 0; inner < size; ++inner) {
      add_multiple(&product[row * size], right[inner], factor * left[row][inner], size);
    }
  }
  std::ranges::copy(product, right.first);
}

// Sums the Taylor series of a matrix that is halved until its norm is below 1, and squares that as often.
void exponentiate(const DenseRows& matrix, const DenseRows& result) {
  constexpr int kTerms = 18;
  const int64_t count = matrix.rows * matrix.columns;
  const double norm = std::sqrt(dot_product(matrix.first, matrix.first, count));
  if (!std::isfinite(norm)) {
    std::fill_n(result.first, count, NAN);
    return;
  }
  const int halvings = norm < 1 ? 0 : std::ilogb(norm) + 1;
  set_identity(result);
  for (int term = kTerms; term > 0; --term) {
    multiply_from_left(matrix, result, std::ldexp(1.0 / term, -halvings));
    for (int64_t index = 0; index < result.rows; ++index) result[index][index] += 1;
  }
  for (int round = 0; round < halvings; ++round) multiply_from_left(result, result, 1);
}

}  // namespace

std::array<Tensor, 3> factor_lu(BufferPool* pool, const Tensor& matrices) {
  const int64_t steps = std::min(matrix_rows(matrices), row_length(matrices));
  const Tensor factors = contiguous_copy(pool, matrices);
  const Tensor pivots = empty(pool, batch_sizes(matrices, {steps}), type_int64);
  const Tensor codes = empty(pool, batch_sizes(matrices), type_int64);
  for (int64_t number = 0; number < codes.numel(); ++number) {
    integers_of(codes)[number] = eliminate(matrix_at(factors, number), integers_of(pivots) + number * steps);
  }
  return {factors, pivots, codes};
}

Tensor pivoted_order(BufferPool* pool, const Tensor& pivots, int64_t rows) {
  require(pivots.type == type_int64 && row_length(pivots) <= rows, "the pivots do not fit the matrix");
  Shape sizes = pivots.sizes;
  sizes.back() = rows;
  Tensor result = empty(pool, sizes, type_int64);
  for (int64_t number = 0; number < row_count(result); ++number) {
    int64_t* order = integers_of(result) + number * rows;
    std::iota(order, order + rows, 0);
    for (int64_t step = 0; step < pivots.sizes.back(); ++step) {
      const int64_t pivot = row_at<int64_t>(pivots, number)[step];
      require(pivot >= 1 && pivot <= rows, "index out of bounds: a pivot names no row");
      std::swap(order[step], order[pivot - 1]);
    }
  }
  return result;
}

std::array<Tensor, 2> factor_cholesky(BufferPool* pool, const Tensor& matrices) {
  require_square(matrices);
  const Tensor factors = contiguous_copy(pool, matrices);
  const Tensor codes = empty(pool, batch_sizes(matrices), type_int64);
  for (int64_t number = 0; number < codes.numel(); ++number) {
    integers_of(codes)[number] = take_cholesky_factor(matrix_at(factors, number));
  }
  return {factors, codes};
}

Tensor solve_triangular(BufferPool* pool, const Tensor& matrices, const Tensor& sides, bool is_upper, bool is_unit) {
  const int64_t rows = matrix_rows(sides);
  require(matrices.sizes == batch_sizes(sides, {rows, rows}), "the sizes of the matrices do not match");
  const Tensor dense = contiguous(pool, matrices);
  Tensor result = contiguous_copy(pool, sides);
  for (int64_t number = 0, count = matrix_count(dense); number < count; ++number) {
    substitute(matrix_at(dense, number), matrix_at(result, number), is_upper, is_unit);
  }
  return result;
}

Tensor matrix_exponential(BufferPool* pool, const Tensor& matrices) {
  require_square(matrices);
  const Tensor dense = contiguous(pool, matrices);
  Tensor result = empty(pool, matrices.sizes, type_float64);
  for (int64_t number = 0, count = matrix_count(dense); number < count; ++number) {
    exponentiate(matrix_at(dense, number), matrix_at(result, number));
  }
  return result;
}

}  // namespace crosstorch::runtime
