#include "kernels/orthogonal_factors.hpp"

#include <cmath>
#include <limits>
#include <span>

#include "kernels/dense_rows.hpp"
#include "kernels/rows.hpp"

namespace crosstorch::runtime {
namespace {

// Applies the reflector of one step to the columns of `target` from `first` on. Its element on the diagonal is 1.
void reflect(const DenseRows& reflectors, int64_t step, double scale, const DenseRows& target, int64_t first) {
  const int64_t count = target.columns - first;
  std::vector<double> sums(target[step] + first, target[step + 1]);
  for (int64_t row = step + 1; row < target.rows; ++row) {
    add_multiple(sums.data(), target[row] + first, reflectors[row][step], count);
  }
  for (int64_t row = step; row < target.rows; ++row) {
    add_multiple(target[row] + first, sums.data(), -scale * (row == step ? 1 : reflectors[row][step]), count);
  }
}

// Clears a column below the diagonal, stores the reflector there, and returns its scale.
double clear_column(const DenseRows& matrix, int64_t step) {
  double below = 0;
  for (int64_t row = step + 1; row < matrix.rows; ++row) below = std::hypot(below, matrix[row][step]);
  if (below == 0) return 0;
  const double old = matrix[step][step];
  const double diagonal = matrix[step][step] = -std::copysign(std::hypot(old, below), old);
  for (int64_t row = step + 1; row < matrix.rows; ++row) matrix[row][step] /= old - diagonal;
  const double scale = (diagonal - old) / diagonal;
  reflect(matrix, step, scale, matrix, step + 1);
  return scale;
}

void rotate_rows(const DenseRows& matrix, int64_t first, int64_t second, double cosine, double sine) {
  double* upper = matrix[first];
  double* lower = matrix[second];
  for (int64_t column = 0; column < matrix.columns; ++column) {
    const double old = upper[column];
    upper[column] = cosine * old - sine * lower[column];
    lower[column] = sine * old + cosine * lower[column];
  }
}

// Moves the longest row from `first` on to that place.
void put_longest_first(const DenseRows& matrix, const DenseRows& rotation, std::span<double> squares, int64_t first) {
  const int64_t longest = std::max_element(squares.begin() + first, squares.end()) - squares.begin();
  if (longest == first) return;
  std::swap(squares[first], squares[longest]);
  for (const DenseRows& each : {matrix, rotation}) std::swap_ranges(each[first], each[first + 1], each[longest]);
}

// Makes each pair of rows orthogonal in turn, and returns whether any was not. The largest element must be near 1.
bool sweep_rows(const DenseRows& matrix, const DenseRows& rotation, std::span<double> squares) {
  constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
  const double tolerance = kEpsilon * std::sqrt(matrix.columns);
  bool has_rotated = false;
  for (int64_t row = 0; row < matrix.rows; ++row) squares[row] = dot_product(matrix[row], matrix[row], matrix.columns);
  for (int64_t first = 0; first < matrix.rows; ++first) {
    put_longest_first(matrix, rotation, squares, first);
    for (int64_t second = first + 1; second < matrix.rows; ++second) {
      const double product = dot_product(matrix[first], matrix[second], matrix.columns);
      // A row that holds only rounding errors may never become orthogonal.
      const bool is_noise = std::min(squares[first], squares[second]) < kEpsilon * kEpsilon * kEpsilon;
      if (is_noise || std::abs(product) <= tolerance * std::sqrt(squares[first] * squares[second])) continue;
      const double ratio = (squares[second] - squares[first]) / (2 * product);
      const double tangent = std::copysign(1.0, ratio) / (std::abs(ratio) + std::sqrt(1 + ratio * ratio));
      const double cosine = 1 / std::sqrt(1 + tangent * tangent);
      for (const DenseRows& each : {matrix, rotation}) rotate_rows(each, first, second, cosine, cosine * tangent);
      squares[first] -= tangent * product;
      squares[second] += tangent * product;
      has_rotated = true;
    }
  }
  return has_rotated;
}

void orthogonalize(const DenseRows& matrix, const DenseRows& rotation, std::span<double> lengths) {
  constexpr int kMostSweeps = 100;
  const std::span elements(matrix.first, matrix.rows * matrix.columns);
  double largest = std::numeric_limits<double>::min();
  for (const double element : elements) {
    require(std::isfinite(element), "a matrix with an element that is not finite cannot be decomposed");
    largest = std::max(largest, std::abs(element));
  }
  // A power of two keeps the squares in range, and rounds nothing.
  const double scale = std::ldexp(1.0, std::ilogb(largest));
  for (double& element : elements) element /= scale;
  set_identity(rotation);
  for (int sweep = 0; sweep_rows(matrix, rotation, lengths); ++sweep) {
    require(sweep < kMostSweeps, "the decomposition of a matrix does not converge");
  }
  for (double& element : elements) element *= scale;
  for (double& length : lengths) length = std::sqrt(length) * scale;
}

}  // namespace

std::array<Tensor, 2> factor_qr(BufferPool* pool, const Tensor& matrices) {
  const int64_t steps = std::min(matrix_rows(matrices), row_length(matrices));
  const Tensor factors = contiguous_copy(pool, matrices);
  const Tensor scales = empty(pool, batch_sizes(matrices, {steps}), type_float64);
  for (int64_t number = 0; number < row_count(scales); ++number) {
    const auto values = row_at<double>(scales, number);
    for (int64_t step = 0; step < steps; ++step) values[step] = clear_column(matrix_at(factors, number), step);
  }
  return {factors, scales};
}

Tensor apply_reflectors(BufferPool* pool, const Tensor& reflectors, const Tensor& scales, const Tensor& other,
                        bool is_transposed) {
  const int64_t steps = row_length(scales);
  const int64_t rows = matrix_rows(reflectors);
  require(scales.type == type_float64 && scales.sizes == batch_sizes(reflectors, {steps}) &&
              batch_sizes(other, {matrix_rows(other)}) == batch_sizes(reflectors, {rows}) &&
              steps <= std::min(rows, row_length(reflectors)),
          "the sizes of the matrices do not match");
  const Tensor dense = contiguous(pool, reflectors);
  Tensor result = contiguous_copy(pool, other);
  for (int64_t number = 0; number < row_count(scales); ++number) {
    for (int64_t index = 0; index < steps; ++index) {
      const int64_t step = is_transposed ? index : steps - 1 - index;
      reflect(matrix_at(dense, number), step, row_at<double>(scales, number)[step], matrix_at(result, number), 0);
    }
  }
  return result;
}

std::array<Tensor, 3> orthogonalize_rows(BufferPool* pool, const Tensor& matrices) {
  const int64_t rows = matrix_rows(matrices);
  const Tensor rotated = contiguous_copy(pool, matrices);
  const Tensor lengths = empty(pool, batch_sizes(matrices, {rows}), type_float64);
  const Tensor rotations = empty(pool, batch_sizes(matrices, {rows, rows}), type_float64);
  for (int64_t number = 0; number < row_count(lengths); ++number) {
    const std::span values(row_at<double>(lengths, number).first, rows);
    orthogonalize(matrix_at(rotated, number), matrix_at(rotations, number), values);
  }
  return {rotated, lengths, rotations};
}

}  // namespace crosstorch::runtime
